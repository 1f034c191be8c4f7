package kafka

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"ccvfs/settings"
)

// Offsets has an offset for each partition of one topic.
type Offsets map[int32]int64

// Stretch is the messages of a partition from From up to To.
type Stretch struct {
	Partition int32
	// Oldest is the first offset that the partition still has.
	Oldest, From, To int64
	// Stop is where the settings end the reading, which may lie beyond what has been written.
	Stop int64
}

// The times that stand for the ends of a partition.
const (
	latest   = -1
	earliest = -2
)

// Stretches finds what there is to read of a topic now. A job that has begun
// gives its offsets as resume, and they take the place of the startup mode.
func (c *Cluster) Stretches(ctx context.Context, topic string, s settings.Stream, resume Offsets) (stretches []Stretch, err error) {
	err = c.patiently(ctx, func(client *kgo.Client) error {
		described, err := describe(ctx, client, topic, false)
		if err != nil {
			return err
		}
		f := &finder{client: client, topic: topic, Stream: s}
		for _, partition := range described[0].Partitions {
			f.partitions = append(f.partitions, partition.Partition)
		}
		slices.Sort(f.partitions)
		stretches, err = f.stretches(ctx, resume)
		return err
	})
	return stretches, err
}

// finder turns boundaries into offsets.
type finder struct {
	settings.Stream
	client      *kgo.Client
	topic       string
	partitions  []int32
	oldest, end Offsets
}

func (f *finder) stretches(ctx context.Context, from Offsets) (stretches []Stretch, err error) {
	if f.oldest, err = f.at(ctx, earliest, true); err != nil {
		return nil, err
	}
	if f.end, err = f.at(ctx, latest, true); err != nil {
		return nil, err
	}
	if from == nil {
		if from, err = f.start(ctx); err != nil {
			return nil, err
		}
	}
	stop, err := f.find(ctx, f.Stop, "scan.bounded")
	if err != nil {
		return nil, err
	}
	for _, partition := range f.partitions {
		s := Stretch{Partition: partition, Oldest: f.oldest[partition], From: from.or(f.oldest, partition), Stop: math.MaxInt64}
		if f.Bounded() {
			s.Stop = stop.or(f.end, partition)
		}
		if err := f.check(ctx, s); err != nil {
			return nil, err
		}
		s.To = max(s.From, min(s.Stop, f.end[partition]))
		stretches = append(stretches, s)
	}
	return stretches, nil
}

func (o Offsets) or(fallback Offsets, partition int32) int64 {
	if offset, ok := o[partition]; ok {
		return offset
	}
	return fallback[partition]
}

// check refuses to start where the partition has no messages, since going on from elsewhere would lose some in silence.
func (f *finder) check(ctx context.Context, s Stretch) error {
	if s.From < s.Oldest {
		return fmt.Errorf("reading starts at offset %d of partition %d, but the messages before %d have been deleted", s.From, s.Partition, s.Oldest)
	} else if s.From <= f.end[s.Partition] {
		return nil
	}
	written, err := f.at(ctx, latest, false)
	if err == nil && s.From > written[s.Partition] {
		err = fmt.Errorf("reading starts at offset %d of partition %d, which ends at %d; the topic may have been made anew", s.From, s.Partition, written[s.Partition])
	}
	return err
}

// start leaves out the partitions that start with their oldest message.
func (f *finder) start(ctx context.Context) (Offsets, error) {
	boundary := f.Start
	if boundary.Mode == "" && f.Group != "" {
		boundary.Mode, f.Reset = settings.GroupOffsets, cmp.Or(f.Reset, "earliest")
	}
	from, err := f.find(ctx, boundary, "scan.startup")
	if err != nil || boundary.Mode != settings.GroupOffsets {
		return from, err
	}
	for _, partition := range f.partitions {
		switch _, committed := from[partition]; {
		case committed, f.Reset == "earliest":
		case f.Reset == "latest":
			from[partition] = f.end[partition]
		default:
			return nil, fmt.Errorf("the group %s has no offset for partition %d; set properties.auto.offset.reset to earliest or latest", f.Group, partition)
		}
	}
	return from, nil
}

// find gives the offsets that a boundary names. keys starts the names of its settings.
func (f *finder) find(ctx context.Context, boundary settings.Boundary, keys string) (Offsets, error) {
	switch boundary.Mode {
	case settings.Latest:
		return f.end, nil
	case settings.GroupOffsets:
		if f.Group == "" {
			return nil, errors.New("group-offsets needs properties.group.id")
		}
		commits, err := committed(ctx, f.client, f.Group, f.topic, f.partitions...)
		offsets := Offsets{}
		for _, commit := range commits {
			offsets[commit.Partition] = commit.Offset
		}
		return offsets, err
	case settings.Timestamp:
		if !boundary.Millis.Given {
			return nil, fmt.Errorf("the mode timestamp needs %s.timestamp-millis", keys)
		}
		found, err := f.at(ctx, boundary.Millis.Value, true)
		offsets := maps.Clone(f.end)
		maps.Copy(offsets, found)
		return offsets, err
	case settings.SpecificOffsets:
		if boundary.Offsets == nil {
			return nil, fmt.Errorf("the mode specific-offsets needs %s.specific-offsets", keys)
		}
		for partition := range boundary.Offsets {
			if !slices.Contains(f.partitions, partition) {
				return nil, fmt.Errorf("%s.specific-offsets names partition %d, which the topic lacks", keys, partition)
			}
		}
		return boundary.Offsets, nil
	}
	return nil, nil
}

// at finds the first message at or after a time, in the partitions that have one.
func (f *finder) at(ctx context.Context, millis int64, onlyCommitted bool) (Offsets, error) {
	request, topic := kmsg.NewPtrListOffsetsRequest(), kmsg.ListOffsetsRequestTopic{Topic: f.topic}
	for _, partition := range f.partitions {
		wanted := kmsg.NewListOffsetsRequestTopicPartition()
		wanted.Partition, wanted.Timestamp = partition, millis
		topic.Partitions = append(topic.Partitions, wanted)
	}
	if request.Topics = append(request.Topics, topic); onlyCommitted {
		request.IsolationLevel = readCommitted
	}
	response, err := request.RequestWith(ctx, f.client)
	if err != nil {
		return nil, err
	}
	offsets := Offsets{}
	for _, topic := range response.Topics {
		for _, partition := range topic.Partitions {
			if err = cmp.Or(err, kerr.ErrorForCode(partition.ErrorCode)); partition.Offset >= 0 {
				offsets[partition.Partition] = partition.Offset
			}
		}
	}
	return offsets, err
}

const readCommitted = 1

// committed lists what a group has committed, once no transaction is changing it.
func committed(ctx context.Context, client *kgo.Client, group, topic string, partitions ...int32) (commits []kmsg.OffsetFetchResponseTopicPartition, err error) {
	request := kmsg.NewPtrOffsetFetchRequest()
	request.Group, request.RequireStable = group, true
	request.Topics = []kmsg.OffsetFetchRequestTopic{{Topic: topic, Partitions: partitions}}
	response, err := request.RequestWith(ctx, client)
	if err != nil || response.ErrorCode == kerr.GroupIDNotFound.Code {
		return nil, err
	}
	err = kerr.ErrorForCode(response.ErrorCode)
	for _, topic := range response.Topics {
		for _, partition := range topic.Partitions {
			if err = cmp.Or(err, kerr.ErrorForCode(partition.ErrorCode)); partition.Offset >= 0 {
				commits = append(commits, partition)
			}
		}
	}
	return commits, err
}
