package backends

import (
	"ccvfs/batch"
	"ccvfs/settings"
)

// Log is a File that holds messages in place of bytes: a stretch of one partition of a topic.
type Log interface {
	File
	// Count is how many messages the stretch has, at most.
	Count() int64
	// Messages streams batches that have the values, then the offsets, and then a vector for
	// each key. With fromStart, the stream begins with the oldest message of the partition.
	Messages(fromStart bool, keys ...settings.Metadata) batch.Stream
}
