package stores

import (
	"errors"
	"net"
	"net/url"
	"regexp"
	"strings"

	"ccvfs/backends/glob"
	"ccvfs/settings"
)

// Location is a path or URL, taken apart. It is read as people type it: what is
// not a valid escape stands for itself, as do + and #, and ? starts a query
// only if a key follows, since it is a wildcard too.
type Location struct {
	// Path is a local path, or what follows the host, unescaped.
	Path string

	scheme         string // empty for a local path
	user, password string
	host           string
	query          string
	request        string // for HTTP, the URL to send
}

// Parse quotes nothing in its errors: a URL that is not understood may have a password anywhere.
func Parse(text string) (Location, error) {
	scheme, rest, isURL := strings.Cut(text, "://")
	if !isURL || strings.Contains(scheme, "/") {
		return Location{Path: text}, nil
	}
	l := Location{scheme: strings.ToLower(scheme)}
	start := `\?[\w.-]+=`
	if l.web() {
		rest, _, _ = strings.Cut(rest, "#")
		start = `\?`
	}
	if at := regexp.MustCompile(start).FindStringIndex(rest); at != nil {
		rest, l.query = rest[:at[0]], rest[at[0]+1:]
	}
	l.host, _, _ = strings.Cut(rest, "/")
	escaped := rest[len(l.host):]
	l.Path = unescape(escaped)
	if at := strings.LastIndexByte(l.host, '@'); at >= 0 {
		user, password, _ := strings.Cut(l.host[:at], ":")
		l.user, l.password, l.host = unescape(user), unescape(password), l.host[at+1:]
	}
	for host := range strings.SplitSeq(l.host, ",") {
		if _, err := url.Parse("//" + host); err != nil || strings.HasSuffix(host, ":") {
			return Location{}, errors.New("a " + l.scheme + " URL has no valid host and port; in a password, write / as %2F")
		}
	}
	switch {
	case l.scheme == "file" && l.host != "" && l.host != "localhost":
		return Location{}, errors.New("a file URL needs an absolute path, as in file:///data")
	case l.scheme == "file":
		l.scheme = ""
	case l.web():
		l.request = strings.TrimSuffix(l.scheme+"://"+l.host+escaped+"?"+strings.ReplaceAll(l.query, " ", "%20"), "?")
	}
	return l, nil
}

func unescape(text string) string {
	if plain, err := url.PathUnescape(text); err == nil {
		return plain
	}
	return text
}

// String leaves out the credentials and the query.
func (l Location) String() string {
	if l.scheme == "" {
		return l.Path
	}
	return l.scheme + "://" + l.host + l.Path
}

// Pattern splits a location with wildcards into the folder before the first, and the rest.
func (l Location) Pattern() (folder Location, pattern string) {
	folder = l
	if l.web() || !glob.IsPattern(l.Path) {
		return folder, ""
	}
	start := strings.LastIndexByte(l.Path[:strings.IndexAny(l.Path, "*?[{")], '/') + 1
	if folder.Path = l.Path[:start]; start == 0 {
		folder.Path = "./"
	}
	return folder, l.Path[start:]
}

func (l Location) web() bool { return l.scheme == "http" || l.scheme == "https" }

func (l Location) bucket() bool {
	return l.scheme == "s3" || l.scheme == "oss" || l.scheme == "cos" || l.scheme == "azblob"
}

func (l Location) address(defaultPort string) string {
	if _, _, err := net.SplitHostPort(l.host); err == nil {
		return l.host
	}
	return l.host + ":" + defaultPort
}

// Settings puts the URL's credentials and query on top of s.
func (l Location) Settings(s settings.Settings) (settings.Settings, error) {
	var pairs []settings.Pair
	keys := [2]string{"user", "password"}
	if l.scheme == "azblob" {
		keys = [2]string{"accountName", "accountKey"}
	} else if l.bucket() {
		keys = [2]string{"accessKeyId", "secretAccessKey"}
	}
	for i, value := range []string{l.user, l.password} {
		if value != "" {
			pairs = append(pairs, settings.Pair{Key: keys[i], Value: value})
		}
	}
	for field := range strings.FieldsFuncSeq(l.query, func(r rune) bool { return r == '&' }) {
		key, value, found := strings.Cut(field, "=")
		pair := settings.Pair{Key: key, Value: unescape(value)}
		if _, err := s.With(pair); err != nil && l.web() {
			continue // it is for the server
		} else if !found {
			return s, errors.New("the query has a part without =; in a value, write & as %26")
		}
		pairs = append(pairs, pair)
	}
	return s.With(pairs...)
}
