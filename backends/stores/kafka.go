package stores

import (
	"errors"
	"strings"

	"ccvfs/backends/kafka"
	"ccvfs/backends/remote"
	"ccvfs/settings"
)

// OpenBrokers opens a Kafka cluster by a list of addresses.
func OpenBrokers(brokers string, s settings.Settings) (Root, error) {
	link, err := remote.NewLink(*s.Store)
	if err != nil {
		return Root{}, err
	}
	cluster, err := kafka.Open(brokers, *s.Store, link.TLS())
	if err != nil {
		return Root{}, err
	}
	return Root{Store: cluster, Remote: true, Settings: s}, nil
}

// openKafka offers every topic, or the one that the URL names.
func (l Location) openKafka(s settings.Settings) (Root, error) {
	if l.user != "" && s.Store.Mechanism == "" && !strings.HasPrefix(s.Store.Protocol, "SASL") {
		return Root{}, errors.New("a login to Kafka needs properties.sasl.mechanism")
	}
	root, err := OpenBrokers(l.host, s)
	root.File = strings.Trim(l.Path, "/")
	return root, err
}
