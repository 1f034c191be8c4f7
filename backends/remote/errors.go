package remote

import (
	"crypto/tls"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"ccvfs/backends"
)

// Kinds of failure, beside those of fs and backends.
var (
	// ErrRefused is an answer that asking again will not change.
	ErrRefused = errors.New("refused")
	// ErrThrottled is a quota that takes longer to clear than an outage is waited for.
	ErrThrottled = errors.New("too many requests")
)

// Mark makes an error of a kind, with its own words.
func Mark(kind error, format string, args ...any) error {
	return &marked{kind, fmt.Sprintf(format, args...)}
}

type marked struct {
	kind error
	text string
}

func (m *marked) Error() string { return m.text }

// Is stands in for Unwrap, which would hand out text that is not redacted.
func (m *marked) Is(target error) bool { return errors.Is(m.kind, target) }

// Status makes the error for an HTTP status, with what the service said about it.
func Status(code int, detail string) error {
	var kind error
	switch {
	case code == http.StatusNotFound, code == http.StatusGone:
		kind = fs.ErrNotExist
	case code == http.StatusUnauthorized, code == http.StatusForbidden:
		kind = fs.ErrPermission
	case code == http.StatusPreconditionFailed, code == http.StatusRequestedRangeNotSatisfiable:
		return backends.ErrChanged
	case code == http.StatusTooManyRequests:
		kind = ErrThrottled
	case code < 500 && code != http.StatusRequestTimeout, code == http.StatusNotImplemented:
		kind = ErrRefused
	}
	return Mark(kind, "%d %s", code, strings.TrimSuffix(http.StatusText(code)+": "+detail, ": "))
}

func permanent(err error) bool {
	if dns, ok := errors.AsType[*net.DNSError](err); ok && dns.IsNotFound {
		return true
	}
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return true
	}
	kinds := []error{ErrRefused, fs.ErrNotExist, fs.ErrExist, fs.ErrPermission, fs.ErrInvalid, backends.ErrChanged}
	return slices.ContainsFunc(kinds, func(kind error) bool { return errors.Is(err, kind) })
}

// redact spells err without secrets, and without request URLs, whose queries may be signed.
func redact(err error, secrets []string) string {
	if request, ok := errors.AsType[*url.Error](err); ok {
		return redact(request.Err, secrets)
	}
	text := err.Error()
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		text += "; set caFile to trust a private authority"
	}
	for _, secret := range secrets {
		// Blanking a letter or two wherever they occur would only spell them out.
		if len(secret) >= 4 {
			text = strings.NewReplacer(secret, "***", url.QueryEscape(secret), "***").Replace(text)
		}
	}
	return text
}
