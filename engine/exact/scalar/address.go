package scalar

import (
	"encoding/binary"
	"net/netip"
	"strconv"
	"strings"

	"github.com/dolthub/go-mysql-server/sql/types"
)

// addresses read IP addresses as MySQL does, which allows leading zeros, as in 010.001.000.009.
func addresses() library {
	return library{
		"inet_aton": fn1(types.Uint64, addressNumber),
		"inet6_aton": fn1(types.LongBlob, func(text string) (any, error) {
			if address := parseAddress(text); address.IsValid() {
				return address.AsSlice(), nil
			}
			return nil, nil
		}),
		"is_ipv4": fn1(types.Boolean, func(text string) (bool, error) { return parseAddress(text).Is4(), nil }),
		"is_ipv6": fn1(types.Boolean, func(text string) (bool, error) { return parseAddress(text).Is6(), nil }),
		"is_ipv4_compat": fn1(types.Boolean, func(packed string) (bool, error) {
			rest, ok := strings.CutPrefix(packed, strings.Repeat("\x00", 12))
			return ok && len(rest) == 4 && binary.BigEndian.Uint32([]byte(rest)) > 1, nil // :: and ::1 are IPv6's own
		}),
	}
}

// addressNumber also takes the short forms, such as 127.1, whose last number is the last byte.
func addressNumber(text string) (any, error) {
	parts := strings.Split(text, ".")
	if len(parts) > 4 || parts[len(parts)-1] == "" {
		return nil, nil
	}
	var number uint64
	for i, part := range parts {
		n, err := strconv.ParseUint("0"+part, 10, 8)
		if err != nil {
			return nil, nil
		} else if i < len(parts)-1 {
			n <<= 24 - 8*i
		}
		number |= n
	}
	return number, nil
}

// parseAddress gives the zero Addr for text that is no address.
func parseAddress(text string) netip.Addr {
	start := strings.LastIndexByte(text, ':') + 1
	parts := strings.Split(text[start:], ".")
	for i, part := range parts {
		if n, err := strconv.ParseUint(part, 10, 8); err == nil && len(part) <= 3 {
			parts[i] = strconv.FormatUint(n, 10)
		}
	}
	if address, _ := netip.ParseAddr(text[:start] + strings.Join(parts, ".")); address.Zone() == "" {
		return address
	}
	return netip.Addr{}
}
