package kafka

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// Producer writes one topic in transactions, from one goroutine at a time. A
// transaction can carry a note, which is kept as the metadata of a group's
// offset in the written topic: unlike the offsets that were read, that works across clusters.
type Producer struct {
	cluster *Cluster
	client  *kgo.Client
	topic   string
	id      string // of the transactions, and of the group

	sending bool // a transaction is open
	failure atomic.Pointer[error]
}

// Message is a message to write.
type Message struct {
	Key, Value []byte
	Time       time.Time // zero: now
	Headers    []Header
}

// transactionTime is how long readers may have to wait for a producer that died, and so how long a transaction may take.
const transactionTime = 10 * time.Minute

// Producer fences any earlier producer with this id, and aborts what that left open.
func (c *Cluster) Producer(ctx context.Context, topic, id string) (*Producer, error) {
	if err := CheckName(topic); err != nil {
		return nil, err
	}
	err := c.patiently(ctx, func(client *kgo.Client) error {
		_, err := describe(ctx, client, topic, true)
		return err
	})
	if errors.Is(err, fs.ErrNotExist) {
		err = fmt.Errorf("%w, and the cluster does not create topics by itself", err)
	}
	if err != nil {
		return nil, err
	}
	// Retries are counted, as a time limit would run from the timestamp of a message, which may be long ago.
	client, err := kgo.NewClient(append(slices.Clip(c.options), kgo.DefaultProduceTopic(topic), kgo.TransactionalID(id),
		kgo.TransactionTimeout(transactionTime), kgo.RecordRetries(12), kgo.MaxBufferedBytes(64<<20))...)
	if err != nil {
		return nil, err
	}
	if _, _, err := client.ProducerID(ctx); err != nil {
		client.Close()
		return nil, fmt.Errorf("starting the transactions %s: %w", id, err)
	}
	return &Producer{cluster: c, client: client, topic: topic, id: id}, nil
}

// Send adds a message to the transaction, and keeps its slices. It may report the failure of an earlier one.
func (p *Producer) Send(ctx context.Context, m Message) error {
	if !p.sending {
		if err := p.client.BeginTransaction(); err != nil {
			return err
		}
		p.sending = true
	}
	p.client.Produce(ctx, &kgo.Record{Key: m.Key, Value: m.Value, Timestamp: m.Time, Headers: m.Headers}, p.delivered)
	return p.failed()
}

func (p *Producer) delivered(_ *kgo.Record, err error) {
	if err != nil {
		p.failure.CompareAndSwap(nil, new(fmt.Errorf("writing the topic %s: %w", p.topic, err)))
	}
}

func (p *Producer) failed() error {
	if err := p.failure.Load(); err != nil {
		return *err
	}
	return nil
}

// Note is the last note that was committed, or nil.
func (p *Producer) Note(ctx context.Context) (note []byte, err error) {
	err = p.cluster.patiently(ctx, func(client *kgo.Client) error {
		commits, err := committed(ctx, client, p.id, p.topic, 0)
		if len(commits) > 0 && commits[0].Metadata != nil && *commits[0].Metadata != "" {
			note = []byte(*commits[0].Metadata)
		}
		return err
	})
	return note, err
}

// Commit shows what was sent and replaces the note, unless that is nil, both at once.
func (p *Producer) Commit(ctx context.Context, note []byte) error {
	if !p.sending && note == nil {
		return nil
	} else if !p.sending {
		return p.cluster.patiently(ctx, func(*kgo.Client) error { return p.noteAlone(ctx, string(note)) })
	}
	err := cmp.Or(p.client.Flush(ctx), p.failed())
	if err == nil && note != nil {
		err = p.cluster.patiently(ctx, func(*kgo.Client) error { return p.addNote(ctx, string(note)) })
	}
	if err == nil {
		// From here on, cancelling would only hide the outcome.
		err = p.client.EndTransaction(context.WithoutCancel(ctx), kgo.TryCommit)
	}
	p.sending = err != nil
	return err
}

// noteAlone is a transaction without messages, which the client would not end. Being one, it fails for a producer that was fenced.
func (p *Producer) noteAlone(ctx context.Context, note string) (err error) {
	if err := p.addNote(ctx, note); err != nil {
		return err
	}
	end := kmsg.NewPtrEndTxnRequest()
	end.TransactionalID, end.Commit = p.id, true
	if end.ProducerID, end.ProducerEpoch, err = p.client.ProducerID(ctx); err != nil {
		return err
	}
	ended, err := end.RequestWith(ctx, p.client)
	if err != nil {
		return err
	}
	return kerr.ErrorForCode(ended.ErrorCode)
}

func (p *Producer) addNote(ctx context.Context, note string) error {
	id, epoch, err := p.client.ProducerID(ctx)
	if err != nil {
		return err
	}
	add := kmsg.NewPtrAddOffsetsToTxnRequest()
	add.TransactionalID, add.Group, add.ProducerID, add.ProducerEpoch = p.id, p.id, id, epoch
	added, err := add.RequestWith(ctx, p.client)
	if err != nil {
		return err
	} else if added.ErrorCode != 0 {
		return kerr.ErrorForCode(added.ErrorCode)
	}
	commit, partition := kmsg.NewPtrTxnOffsetCommitRequest(), kmsg.NewTxnOffsetCommitRequestTopicPartition()
	commit.TransactionalID, commit.Group, commit.ProducerID, commit.ProducerEpoch, partition.Metadata = p.id, p.id, id, epoch, &note
	commit.Topics = []kmsg.TxnOffsetCommitRequestTopic{{Topic: p.topic, Partitions: []kmsg.TxnOffsetCommitRequestTopicPartition{partition}}}
	response, err := commit.RequestWith(ctx, p.client)
	if err != nil {
		return err
	}
	for _, topic := range response.Topics {
		for _, partition := range topic.Partitions {
			err = cmp.Or(err, kerr.ErrorForCode(partition.ErrorCode))
		}
	}
	return err
}

// Close aborts an open transaction. If that fails, the next producer with this id does, or the broker in time.
func (p *Producer) Close() {
	ctx, cancel := context.WithTimeout(context.Background(), p.cluster.timeout)
	defer cancel()
	if p.sending && p.client.AbortBufferedRecords(ctx) == nil {
		_ = p.client.EndTransaction(ctx, kgo.TryAbort)
	}
	p.client.Close()
}
