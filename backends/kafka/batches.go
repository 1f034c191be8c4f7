package kafka

import (
	"encoding/binary"
	"iter"
	"slices"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// recordBatch is a batch of messages as a broker stores it, perhaps compressed.
type recordBatch []byte

// Places in the header of a recordBatch.
const (
	sizeAt       = 8
	bodyAt       = 12
	magicAt      = 16
	attributesAt = 21
	lastDeltaAt  = 23
	producerAt   = 43
	headerSize   = 61
)

// wholeBatches leaves out the part of a batch with which a fetch may end.
func wholeBatches(fetched []byte) iter.Seq[recordBatch] {
	return func(yield func(recordBatch) bool) {
		for rest := fetched; len(rest) > magicAt; {
			size := bodyAt + int(binary.BigEndian.Uint32(rest[sizeAt:]))
			if size > len(rest) || !yield(rest[:size]) {
				return
			}
			rest = rest[size:]
		}
	}
}

// hasHeader is false for the formats before Kafka 0.11, which start with the offset of their last message.
func (b recordBatch) hasHeader() bool { return len(b) >= headerSize && b[magicAt] >= 2 }

func (b recordBatch) lastOffset() int64 {
	offset := int64(binary.BigEndian.Uint64(b))
	if b.hasHeader() {
		offset += int64(binary.BigEndian.Uint32(b[lastDeltaAt:]))
	}
	return offset
}

// ends gives the producer whose transaction the batch commits or aborts, if it is such a marker.
func (b recordBatch) ends() (producer int64, ok bool) {
	const control = 1 << 5
	if !b.hasHeader() || binary.BigEndian.Uint16(b[attributesAt:])&control == 0 {
		return 0, false
	}
	return int64(binary.BigEndian.Uint64(b[producerAt:])), true
}

// offsetAfter is the offset that follows the last whole batch.
func offsetAfter(fetched []byte) (next int64) {
	for b := range wholeBatches(fetched) {
		next = b.lastOffset() + 1
	}
	return next
}

// runsOf cuts a fetch into runs of batches, since the whole may unpack to a hundred times
// its size. Each is lent, and names only the aborted transactions that no earlier run has ended.
func runsOf(fetched kmsg.FetchResponseTopicPartition) iter.Seq[*kmsg.FetchResponseTopicPartition] {
	const runBytes = 32 << 10
	return func(yield func(*kmsg.FetchResponseTopicPartition) bool) {
		run, start, end := fetched, 0, 0
		run.AbortedTransactions = slices.Clone(fetched.AbortedTransactions)
		markers := map[int64]int64{} // the offset of each producer's last
		for b := range wholeBatches(fetched.RecordBatches) {
			if producer, ok := b.ends(); ok {
				markers[producer] = b.lastOffset()
			}
			if end += len(b); end-start < runBytes {
				continue
			}
			if run.RecordBatches, start = fetched.RecordBatches[start:end], end; !yield(&run) {
				return
			}
			run.AbortedTransactions = slices.DeleteFunc(run.AbortedTransactions, func(aborted kmsg.FetchResponseTopicPartitionAbortedTransaction) bool {
				marker, ok := markers[aborted.ProducerID]
				return ok && aborted.FirstOffset <= marker
			})
		}
		if run.RecordBatches = fetched.RecordBatches[start:end]; start < end {
			yield(&run)
		}
	}
}
