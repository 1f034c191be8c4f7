package vfs

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	fusefs "github.com/hanwen/go-fuse/v2/fs"
)

const fsName = "ccvfs"

// Mount is a mounted catalog. Only the user who mounted it can see into it.
type Mount struct {
	at     string
	cancel context.CancelFunc
	gone   chan struct{}
}

// Start mounts at a folder that is empty, or makes one.
func Start(config Config) (*Mount, error) {
	at, err := prepare(config)
	if err != nil {
		return nil, fmt.Errorf("cannot mount at %s: %w", config.At, err)
	}
	m := &Mount{at: at, gone: make(chan struct{})}
	t := &tree{Config: config, view: config.Catalog.View("*"), mounted: time.Now(), listings: map[string]*listing{}}
	t.ctx, m.cancel = context.WithCancel(context.Background())
	_, noHelper := helper()
	options := &fusefs.Options{
		UID: uint32(os.Getuid()), GID: uint32(os.Getgid()), RootStableAttr: &fusefs.StableAttr{Ino: hash(".")},
		Name: fsName, FsName: fsName, Options: []string{"ro"}, DisableXAttrs: true, MaxWrite: blockSize,
		DirectMount:       noHelper != nil, // which works for root
		ExtraCapabilities: mapDirectFiles,
	}
	// The library reports each read that is too large to splice, and then serves it all the same.
	options.MountOptions.Logger = slog.NewLogLogger(slog.Default().Handler(), slog.LevelDebug)
	server, err := fusefs.Mount(at, t.root(), options)
	if err != nil {
		m.cancel()
		return nil, fmt.Errorf("cannot mount at %s: %w", config.At, advise(err))
	}
	go func() {
		server.Wait()
		close(m.gone)
	}()
	return m, nil
}

// Gone is closed once the mount has ended, as it does when someone else unmounts it.
func (m *Mount) Gone() <-chan struct{} { return m.gone }

// Close unmounts, even while files are open. Their readers get errors.
func (m *Mount) Close() error {
	m.cancel()
	select {
	case <-m.gone:
		return nil
	default:
		return detach(m.at)
	}
}

// prepare gives the mount point's real path.
func prepare(config Config) (string, error) {
	at, err := filepath.Abs(config.At)
	if err != nil {
		return "", err
	}
	if errors.Is(syscall.Statfs(at, new(syscall.Statfs_t)), syscall.ENOTCONN) {
		if !isOurs(resolve(at)) || detach(resolve(at)) != nil {
			return "", fmt.Errorf("a program that has ended left a mount there; clear it with: fusermount3 -uz %s", at)
		}
	}
	at = resolve(at)
	for _, source := range config.Catalog.Sources() {
		dir, _ := source.Locate(".")
		if inside, err := filepath.Rel(resolve(dir), at); !source.Remote && source.File == "" && err == nil && filepath.IsLocal(inside) {
			return "", fmt.Errorf("it is inside the source %s, which would then hold itself without end; choose a folder outside %s", source.Name, dir)
		}
	}
	if isOurs(at) {
		return "", errors.New("another ccvfs is mounted there; stop that one, or choose another folder")
	}
	if err := os.MkdirAll(at, 0o700); err != nil {
		return "", err
	}
	if entries, err := os.ReadDir(at); err != nil || len(entries) == 0 {
		return at, err
	}
	return "", errors.New("the mount would hide what is in it; choose an empty folder")
}

// resolve follows the links in as much of a path as exists.
func resolve(name string) string {
	if real, err := filepath.EvalSymlinks(name); err == nil {
		return real
	} else if dir := filepath.Dir(name); dir != name {
		return filepath.Join(resolve(dir), filepath.Base(name))
	}
	return name
}

func isOurs(at string) bool {
	mounts, _ := os.ReadFile("/proc/self/mounts") // where there is none, nothing is known to be ours
	escaped := strings.NewReplacer(" ", `\040`, "\t", `\011`, "\n", `\012`, `\`, `\134`).Replace(at)
	return strings.Contains(string(mounts), " "+escaped+" fuse."+fsName+" ")
}

// helper finds the program that mounts for users other than root, where go-fuse looks for it.
func helper() (program string, err error) {
	for _, name := range []string{"fusermount3", "/bin/fusermount3", "fusermount", "/bin/fusermount"} {
		if program, err = exec.LookPath(name); err == nil {
			break
		}
	}
	return program, err
}

func detach(at string) error {
	program, err := helper()
	if err != nil {
		return syscall.Unmount(at, detachFlag)
	}
	if output, err := exec.Command(program, "-u", "-z", "--", at).CombinedOutput(); err != nil {
		return fmt.Errorf("cannot unmount %s: %w: %s", at, err, output)
	}
	return nil
}

func advise(err error) error {
	if _, missing := helper(); missing != nil {
		return fmt.Errorf("%s (%w)", installAdvice, err)
	}
	device, deviceErr := os.OpenFile("/dev/fuse", os.O_RDWR, 0)
	switch {
	case errors.Is(deviceErr, fs.ErrNotExist):
		return errors.New("there is no /dev/fuse; load the fuse module or, in a container, add --device /dev/fuse --cap-add SYS_ADMIN")
	case deviceErr != nil:
		return fmt.Errorf("%w; it is usually open to all users, with mode 666", deviceErr)
	}
	return errors.Join(err, device.Close())
}
