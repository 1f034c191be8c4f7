package local

import "ccvfs/backends"

// Intact is Check for a reader who is content with the version that it has
// open: a file that has lost its name to another, or was deleted, still has its bytes.
func (f *file) Intact() error {
	info, err := f.handle.Stat()
	switch {
	case err != nil:
		return err
	case info.Size() == f.entry.Size && info.ModTime().Equal(f.entry.ModTime):
		return nil
	case info.Size() > f.entry.Size && f.seal() == f.entry.Seal:
		return nil
	}
	return backends.ErrChanged
}
