package kafka

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"sync"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"ccvfs/backends"
	"ccvfs/batch"
	"ccvfs/settings"
)

const stretchVersion = "%d: %d, %d to %d"

// Entry is the stretch as Open takes it. Its size is a guess.
func (s Stretch) Entry(topic string) backends.Entry {
	const usualMessage = 512
	entry := topicEntry(fmt.Sprintf("%s/%d", topic, s.Partition))
	entry.Size, entry.Version = usualMessage*(s.To-s.From), fmt.Sprintf(stretchVersion, s.Partition, s.Oldest, s.From, s.To)
	return entry
}

// Open gives a backends.Log for the Entry of a Stretch.
func (c *Cluster) Open(_ context.Context, entry backends.Entry) (backends.File, error) {
	l := &log{cluster: c, entry: entry, topic: path.Dir(entry.Path)}
	if _, err := fmt.Sscanf(entry.Version, stretchVersion, &l.Partition, &l.Oldest, &l.From, &l.To); err != nil {
		return nil, errNoBytes
	}
	return l, nil
}

type log struct {
	Stretch
	cluster *Cluster
	entry   backends.Entry
	topic   string
}

func (l *log) Entry() backends.Entry           { return l.entry }
func (l *log) Count() int64                    { return l.To - l.From }
func (*log) ReadAt([]byte, int64) (int, error) { return 0, errNoBytes }
func (*log) Check() (bool, error)              { return false, nil }
func (*log) Close() error                      { return nil }

func (l *log) Messages(fromStart bool, keys ...settings.Metadata) batch.Stream {
	r := &reader{log: l, next: l.From, keys: keys}
	if fromStart {
		r.next = l.Oldest
	}
	return r
}

// reader fetches in turn, and leaves the checking and unpacking of what it got to parallel parts.
type reader struct {
	*log
	keys    []settings.Metadata
	next    int64
	leader  *kgo.Broker
	workers batch.Locals[worker]
}

func (*reader) Close() error { return nil }

func (r *reader) Next(ctx context.Context) (batch.Part, error) {
	if r.next >= r.To {
		return nil, io.EOF
	}
	var fetched *kmsg.FetchResponseTopicPartition
	from := r.next
	err := r.cluster.patiently(ctx, func(client *kgo.Client) (err error) {
		if fetched, err = r.fetch(ctx, client); err == nil && offsetAfter(fetched.RecordBatches) <= from {
			err = fmt.Errorf("%w with the message at offset %d", errLeaderLost, from)
		}
		if err != nil {
			r.leader = nil
		}
		return err
	})
	if errors.Is(err, kerr.OffsetOutOfRange) {
		return nil, fmt.Errorf("the message at offset %d was deleted before it could be read", from)
	} else if err != nil {
		return nil, err
	}
	r.next = offsetAfter(fetched.RecordBatches)
	return func(_ context.Context, emit batch.Emit) error { return r.unpack(fetched, from, emit) }, nil
}

// fetchBytes is a broker's limit for one answer, which it exceeds only to give one whole batch.
const fetchBytes = 2 << 20

func (r *reader) fetch(ctx context.Context, client *kgo.Client) (*kmsg.FetchResponseTopicPartition, error) {
	if r.leader == nil {
		described, err := describe(ctx, client, r.topic, false)
		if err != nil {
			return nil, err
		}
		partitions := described[0].Partitions
		at := slices.IndexFunc(partitions, func(p kmsg.MetadataResponseTopicPartition) bool { return p.Partition == r.Partition })
		if at < 0 || partitions[at].Leader < 0 {
			return nil, kerr.LeaderNotAvailable
		}
		r.leader = client.Broker(int(partitions[at].Leader))
	}
	request, wanted := kmsg.NewPtrFetchRequest(), kmsg.NewFetchRequestTopicPartition()
	wanted.Partition, wanted.FetchOffset, wanted.PartitionMaxBytes = r.Partition, r.next, fetchBytes
	request.MaxWaitMillis, request.MinBytes, request.MaxBytes, request.IsolationLevel = 500, 1, fetchBytes, readCommitted
	request.Topics = []kmsg.FetchRequestTopic{{Topic: r.topic, Partitions: []kmsg.FetchRequestTopicPartition{wanted}}}
	response, err := request.RequestWith(ctx, r.leader)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", errLeaderLost, err)
	} else if len(response.Topics) != 1 || len(response.Topics[0].Partitions) != 1 {
		return nil, errors.Join(errLeaderLost, kerr.ErrorForCode(response.ErrorCode))
	}
	fetched := &response.Topics[0].Partitions[0]
	return fetched, kerr.ErrorForCode(fetched.ErrorCode)
}

var decompressor = sync.OnceValue(func() kgo.Decompressor { return kgo.DefaultDecompressor() })

func (r *reader) unpack(fetched *kmsg.FetchResponseTopicPartition, from int64, emit batch.Emit) error {
	w := r.workers.Take()
	defer r.workers.Give(w)
	w.reset(r.keys)
	options := kgo.ProcessFetchPartitionOpts{
		Offset: from, IsolationLevel: kgo.ReadCommitted(), Topic: r.topic, Partition: r.Partition, Pools: []kgo.Pool{w},
	}
	for run := range runsOf(*fetched) {
		w.records = w.records[:0]
		unpacked, next := kgo.ProcessFetchPartition(options, run, decompressor(), nil)
		if unpacked.Err != nil {
			return fmt.Errorf("after offset %d: %w", options.Offset, unpacked.Err)
		}
		for _, record := range unpacked.Records {
			if record.Offset >= r.To {
				break
			}
			// A batch that fits the processor's cache is parsed faster.
			if w.add(record, r.keys); len(w.out.Cols[0].Data) >= 256<<10 {
				if err := emit(&w.out); err != nil {
					return err
				}
				w.reset(r.keys)
			}
		}
		if options.Offset = next; next >= r.To {
			break
		}
	}
	return emit(&w.out)
}

// worker is the memory of one running part.
type worker struct {
	records []kgo.Record
	out     batch.Batch
}

// GetRecords lends the client room for the records of a batch, until the next run.
func (w *worker) GetRecords(count int) []kgo.Record {
	if cap(w.records)-len(w.records) < count {
		w.records = make([]kgo.Record, 0, 2*(cap(w.records)+count))
	}
	start := len(w.records)
	w.records = w.records[:start+count]
	clear(w.records[start:])
	return slices.Clip(w.records[start:])
}

// PutRecords completes kgo.PoolRecords.
func (*worker) PutRecords([]kgo.Record) {}

func (w *worker) reset(keys []settings.Metadata) {
	if w.out.Cols == nil {
		columns := []batch.Column{{Type: batch.Type{Kind: batch.Bytes}}, {Type: batch.Type{Kind: batch.BigInt}}}
		for _, key := range keys {
			columns = append(columns, batch.Column{Type: key.Type()})
		}
		w.out = *batch.New(columns)
	}
	w.out.Rows = 0
	for _, v := range w.out.Cols {
		v.Reset(v.Type)
	}
}

func (w *worker) add(record *kgo.Record, keys []settings.Metadata) {
	w.out.Rows++
	w.out.Cols[0].AppendBytes(record.Value)
	w.out.Cols[1].AppendInt(record.Offset)
	for i, key := range keys {
		appendMetadata(w.out.Cols[2+i], record, key)
	}
}
