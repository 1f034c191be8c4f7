// Package stores opens the store that a path or URL names. Of this module it
// imports only backends, its subpackages and settings.
package stores

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"

	"ccvfs/backends"
	"ccvfs/backends/azure"
	"ccvfs/backends/ftp"
	"ccvfs/backends/gdrive"
	"ccvfs/backends/hdfs"
	"ccvfs/backends/local"
	"ccvfs/backends/remote"
	"ccvfs/backends/s3"
	"ccvfs/backends/sftp"
	"ccvfs/backends/web"
	"ccvfs/settings"
)

// Root is an opened location.
type Root struct {
	backends.Store
	// File is set when the location is known to be a single file: it is that
	// file's path in the store. A remote store whose URL turns out to name a file
	// holds only that file.
	File string
	// Remote says that calls cross a network.
	Remote bool
	// Settings are those given, with the URL's query on top.
	Settings settings.Settings
}

// FindFile is File, for which it asks a remote store if it must.
func (r Root) FindFile(ctx context.Context) (string, error) {
	if store, ok := r.Store.(*remote.Store); ok {
		return store.File(ctx)
	}
	return r.File, nil
}

// Open touches no network: a store that cannot be reached fails its own calls.
func Open(location string, s settings.Settings) (Root, error) {
	l, err := Parse(location)
	if err != nil {
		return Root{}, err
	}
	return l.Open(s)
}

// OpenTarget opens a folder to write to, which need not exist yet.
func OpenTarget(location string, s settings.Settings) (Root, error) {
	l, err := Parse(location)
	if err != nil {
		return Root{}, err
	}
	return l.OpenTarget(s)
}

// Open is the function Open, for a location that has been taken apart.
func (l Location) Open(s settings.Settings) (Root, error) {
	return l.open(s, remote.Unknown)
}

// OpenTarget is the function OpenTarget, for a location that has been taken apart.
func (l Location) OpenTarget(s settings.Settings) (Root, error) {
	switch l.scheme {
	case "http", "https", "gdrive":
		return Root{}, fmt.Errorf("%s: %w", l, backends.ErrReadOnly)
	case "":
		if err := os.MkdirAll(l.Path, 0o777); err != nil {
			return Root{}, err
		}
	}
	return l.open(s, remote.Folder)
}

func (l Location) open(s settings.Settings, kind remote.Kind) (root Root, err error) {
	if root.Settings, err = l.Settings(s); err != nil {
		return root, fmt.Errorf("%s: %w", l, err)
	}
	if l.scheme == "" {
		root.Store, root.File, err = openLocal(l.Path)
		return root, err
	}
	if l.scheme == "kafka" {
		return l.openKafka(root.Settings)
	}
	access := *root.Settings.Store
	link, err := remote.NewLink(access, l.query)
	if err != nil {
		return root, err
	}
	driver, top, err := l.driver(link, access)
	if err != nil {
		return root, fmt.Errorf("%s: %w", l, err)
	}
	origin := l.scheme + "://" + l.host
	switch {
	case l.web():
		kind, root.File = remote.SingleFile, path.Base(top)
	case top == "":
		kind = remote.Folder
	case l.scheme == "gdrive":
		origin = "gdrive:/" // its paths start with the folder's id
	case l.scheme != "hdfs" && !path.IsAbs(top) && !l.bucket():
		origin += "/~"
	}
	root.Store, root.Remote = remote.New(driver, link, origin, top, kind), true
	return root, nil
}

func openLocal(name string) (store backends.Store, file string, err error) {
	info, err := os.Stat(name)
	if err != nil {
		return nil, "", err
	}
	if !info.IsDir() {
		// The store is confined to a folder, so it must be the one that the file is really in.
		if name, err = followLink(name); err != nil {
			return nil, "", err
		}
		name, file = filepath.Dir(name), filepath.Base(name)
	}
	store, err = local.Open(name)
	return store, file, err
}

func followLink(name string) (string, error) {
	target, err := filepath.EvalSymlinks(name)
	if dir, _ := filepath.EvalSymlinks(filepath.Dir(name)); err == nil && filepath.Dir(target) == dir {
		return name, nil
	}
	return target, err
}

// driver also gives the root, as the driver names it.
func (l Location) driver(link *remote.Link, s settings.Store) (driver remote.Driver, root string, err error) {
	absolute := path.Join("/", l.Path)
	key, onServer := absolute[1:], absolute
	if rest, home := strings.CutPrefix(absolute+"/", "/~/"); home || l.Path == "" {
		onServer = path.Join(".", rest)
	}
	if l.host == "" && l.scheme != "gdrive" {
		return nil, "", errors.New("the URL names no host or bucket")
	}
	switch l.scheme {
	case "s3":
		driver, err = s3.New(link, s3.Amazon(), l.host, s)
	case "oss":
		driver, err = s3.New(link, s3.Aliyun(), l.host, s)
	case "cos":
		driver, err = s3.New(link, s3.Tencent(), l.host, s)
	case "azblob":
		driver, err = azure.New(link, l.host, s)
	case "gdrive":
		driver, err = gdrive.New(link, l.host, s)
		key = path.Join(l.host, key)
	case "sftp":
		return sftp.New(link, l.address("22"), onServer, s), onServer, nil
	case "ftp", "ftps":
		port := "21"
		if s.ImplicitTLS.Value {
			port = "990"
		}
		return ftp.New(link, l.address(port), onServer, l.scheme == "ftps", s), onServer, nil
	case "hdfs":
		return hdfs.New(link, l.host, s), absolute, nil
	case "http", "https":
		return web.New(link, l.request, s), "/" + cmp.Or(key, "index"), nil
	default:
		err = errors.New("the scheme is not one of file, sftp, s3, oss, cos, azblob, ftp, ftps, http, https, hdfs, gdrive and kafka")
	}
	return driver, key, err
}
