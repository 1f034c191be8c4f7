package value

import (
	"fmt"
	"strconv"
	"strings"
	"sync"
	"time"
	_ "time/tzdata" // named zones work on machines without a zone database

	"github.com/dolthub/go-mysql-server/sql"
)

// WallClock returns what a clock in zone shows at an instant.
func WallClock(instant time.Time, zone *time.Location) time.Time {
	_, offset := instant.In(zone).Zone()
	return instant.UTC().Add(time.Duration(offset) * time.Second)
}

// Instant returns when a clock in zone first shows wall, or skips it.
func Instant(wall time.Time, zone *time.Location) time.Time {
	before := wall.Add(-24 * time.Hour).In(zone)
	_, change := before.ZoneBounds()
	for _, period := range []time.Time{before, wall.Add(24 * time.Hour).In(zone)} {
		_, offset := period.Zone()
		if instant := wall.Add(-time.Duration(offset) * time.Second); WallClock(instant, zone).Equal(wall) {
			return instant
		}
	}
	return change.UTC()
}

var namedZones sync.Map

// Zone returns the time zone with a name or an offset such as +08:00. SYSTEM is UTC on every machine.
func Zone(name string) (*time.Location, bool) {
	if strings.EqualFold(name, "SYSTEM") || strings.EqualFold(name, "UTC") {
		return time.UTC, true
	}
	if zone, ok := offsetZone(name); ok {
		return zone, true
	}
	lower := strings.ToLower(name)
	if zone, ok := namedZones.Load(lower); ok {
		return zone.(*time.Location), true
	}
	for _, spelled := range []string{name, titled(lower), strings.ToUpper(name)} {
		if zone, err := time.LoadLocation(spelled); err == nil && name != "" && !strings.HasPrefix(lower, "local") {
			namedZones.Store(lower, zone)
			return zone, true
		}
	}
	return time.UTC, false
}

// titled gives a lower-case name the capitals of the zone database, whose names Go cannot list.
func titled(name string) string {
	letters := []byte(name)
	for i, letter := range letters {
		if letter >= 'a' && letter <= 'z' && (i == 0 || strings.IndexByte("/_-", name[i-1]) >= 0) {
			letters[i] -= 'a' - 'A'
		}
	}
	return strings.NewReplacer("Us/", "US/", "Gmt", "GMT", "Utc", "UTC", "Uct", "UCT", "Gb-", "GB-", "/Act", "/ACT", "/Nsw", "/NSW", "/Lhi", "/LHI", "_Of_", "_of_",
		"_Es_", "_es_", "-Au-", "-au-", "Knox_In", "Knox_IN", "Mcm", "McM", "durv", "DUrv", "Bajan", "BajaN", "Bajas", "BajaS", "Denor", "DeNor", "Easteri", "EasterI", "Comodr", "ComodR",
	).Replace(string(letters))
}

func offsetZone(name string) (*time.Location, bool) {
	if name == "" || name[0] != '+' && name[0] != '-' {
		return nil, false
	}
	h, m, _ := strings.Cut(name[1:], ":")
	hours, hoursErr := strconv.ParseUint(h, 10, 8)
	minutes, minutesErr := strconv.ParseUint(m, 10, 8)
	offset := int(hours*3600 + minutes*60)
	if name[0] == '-' {
		offset = -offset
	}
	return time.FixedZone(fmt.Sprintf("%c%02d:%02d", name[0], hours, minutes), offset), hoursErr == nil && minutesErr == nil && minutes < 60 && offset > -14*3600 && offset <= 14*3600
}

// SessionZone returns the zone that the session's time_zone names.
func SessionZone(ctx *sql.Context) *time.Location {
	setting, _ := ctx.GetSessionVariable(ctx, "time_zone")
	name, _ := setting.(string)
	zone, _ := Zone(name)
	return zone
}
