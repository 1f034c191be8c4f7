package accounts

import (
	"crypto/sha1"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/base64"
	"errors"
	"hash"
	"slices"
	"strings"
)

// Password is what it takes to check a password under either of MySQL's
// plugins, and is not enough to log in. The zero value accepts nothing.
type Password struct {
	native, sha2 []byte // hashed twice, with SHA-1 and with SHA-256
}

// hashPrefix names the version of the stored form.
const hashPrefix = "ccvfs1:"

// NewPassword hashes a password.
func NewPassword(plain string) Password {
	return Password{
		native: digest(sha1.New, digest(sha1.New, []byte(plain))),
		sha2:   digest(sha256.New, digest(sha256.New, []byte(plain))),
	}
}

// ParseHash reads what Hash wrote.
func ParseHash(text string) (Password, error) {
	encoded, ok := strings.CutPrefix(text, hashPrefix)
	both, err := base64.RawURLEncoding.DecodeString(encoded)
	if !ok || err != nil || len(both) != sha1.Size+sha256.Size {
		return Password{}, errors.New("is not what `ccvfs password` prints")
	}
	return Password{both[:sha1.Size], both[sha1.Size:]}, nil
}

// Hash is the form that the config file holds.
func (p Password) Hash() string {
	return hashPrefix + base64.RawURLEncoding.EncodeToString(slices.Concat(p.native, p.sha2))
}

// AcceptsNative checks a client's answer to a nonce under mysql_native_password.
func (p Password) AcceptsNative(nonce, answer []byte) bool {
	return proves(sha1.New, answer, digest(sha1.New, nonce, p.native), p.native)
}

// AcceptsSHA2 checks a client's answer to a nonce under caching_sha2_password.
func (p Password) AcceptsSHA2(nonce, answer []byte) bool {
	return proves(sha256.New, answer, digest(sha256.New, p.sha2, nonce), p.sha2)
}

// proves reports whether answer, unmasked, is the password hashed once.
func proves(algorithm func() hash.Hash, answer, mask, hashedTwice []byte) bool {
	if len(answer) != len(mask) {
		return false
	}
	subtle.XORBytes(mask, mask, answer)
	return subtle.ConstantTimeCompare(digest(algorithm, mask), hashedTwice) == 1
}

func digest(algorithm func() hash.Hash, parts ...[]byte) []byte {
	sum := algorithm()
	for _, part := range parts {
		sum.Write(part)
	}
	return sum.Sum(nil)
}
