package orc

import (
	"fmt"
	"math"
	"time"
)

// epoch is 2015-01-01 00:00:00 UTC. Times count from when the writer's clock showed that.
const epoch = 1420070400

// zone turns the instants of a stripe back into what its writer's clock showed.
type zone struct {
	name     string
	location *time.Location
	epoch    int64
	library  int64

	// offset holds from start up to end.
	offset, start, end int64
}

// javaZones has the short names that Java knows and the time zone database does not.
var javaZones = [...][2]string{
	{"CTT", "Asia/Shanghai"}, {"JST", "Asia/Tokyo"}, {"IST", "Asia/Kolkata"}, {"VST", "Asia/Ho_Chi_Minh"},
	{"PST", "America/Los_Angeles"}, {"CST", "America/Chicago"}, {"AET", "Australia/Sydney"}, {"BET", "America/Sao_Paulo"},
}

func (z *zone) load(name string, library int64) error {
	if z.location != nil && z.name == name {
		return nil
	}
	known := name
	for _, alias := range javaZones {
		if alias[0] == name {
			known = alias[1]
		}
	}
	location, err := time.LoadLocation(known)
	if err != nil && len(name) > len("GMT") {
		var fixed time.Time
		if fixed, err = time.Parse("-07:00", name[len("GMT"):]); err == nil {
			_, offset := fixed.Zone()
			location = time.FixedZone(name, offset)
		}
	}
	if err != nil {
		return fmt.Errorf("the writer's time zone, %q, is unknown", name)
	}
	*z = zone{name: name, location: location, epoch: time.Date(2015, 1, 1, 0, 0, 0, 0, location).Unix(), library: library}
	return nil
}

func (z *zone) offsetAt(instant int64) int64 {
	if instant < z.start || instant >= z.end {
		z.move(instant)
	}
	return z.offset
}

func (z *zone) move(instant int64) {
	const year1900 = -2208988800
	z.start, z.end = math.MinInt64, math.MaxInt64
	if z.library == javaLibrary && instant < year1900 { // Java knows no earlier history, and takes today's standard time
		_, january := time.Date(2025, 1, 1, 0, 0, 0, 0, z.location).Zone()
		_, july := time.Date(2025, 7, 1, 0, 0, 0, 0, z.location).Zone()
		z.offset, z.end = int64(min(january, july)), year1900
		return
	}
	t := time.Unix(max(-1<<40, min(instant, 1<<40)), 0).In(z.location)
	_, offset := t.Zone()
	start, end := t.ZoneBounds()
	if z.offset = int64(offset); !start.IsZero() {
		z.start = start.Unix()
	}
	if z.library == javaLibrary {
		z.start = max(z.start, year1900)
	}
	if !end.IsZero() {
		z.end = end.Unix()
	}
}
