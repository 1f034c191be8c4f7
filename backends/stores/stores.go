// Package stores opens the store that a path or URL names.
package stores

import (
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"ccvfs/backends"
	"ccvfs/backends/local"
	"ccvfs/settings"
)

// Root is an opened location.
type Root struct {
	backends.Store
	// File is set when the location is a single file: it is that file's path in the store.
	File string
	// Remote says that calls cross a network.
	Remote bool
	// Settings are those given, with the URL's query on top.
	Settings settings.Settings
}

// Open touches no network: a store that cannot be reached fails its own calls.
func Open(location string, s settings.Settings) (Root, error) {
	if !strings.Contains(location, "://") {
		return openLocal(location, s)
	}
	address, err := url.Parse(location)
	if err != nil || address.Scheme != "file" {
		return Root{}, fmt.Errorf("cannot open this kind of URL")
	}
	return openLocal(address.Path, s)
}

func openLocal(name string, s settings.Settings) (Root, error) {
	root := Root{Settings: s}
	info, err := os.Stat(name)
	if err != nil {
		return root, err
	}
	if !info.IsDir() {
		name, root.File = filepath.Dir(name), filepath.Base(name)
	}
	root.Store, err = local.Open(name)
	return root, err
}

// OpenTarget opens a folder to write to, which need not exist yet.
func OpenTarget(location string, s settings.Settings) (Root, error) {
	if !strings.Contains(location, "://") {
		if err := os.MkdirAll(location, 0o777); err != nil {
			return Root{}, err
		}
	}
	return Open(location, s)
}
