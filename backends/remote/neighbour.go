package remote

import (
	"crypto/rand"
	"io/fs"
	"path"
)

// Neighbour is a draft on a file system: a hidden file beside Name, which a rename publishes.
type Neighbour struct {
	Name, Hidden string
	aside        string // where the old file may be, while it makes room
}

// NeighbourOf picks a fresh hidden name.
func NeighbourOf(name string) Neighbour { return Neighbour{Name: name, Hidden: hiddenBeside(name)} }

func hiddenBeside(name string) string {
	return path.Join(path.Dir(name), ".ccvfs-"+rand.Text()+".tmp")
}

// Moves are the calls of one connection that publishing takes.
type Moves struct {
	Rename func(from, to string) error
	Remove func(name string) error
	Stat   func(name string) error
	// Refused tells the server's no from a broken connection.
	Refused func(error) bool
}

// Publish also works where a rename refuses a name that is taken. The old file
// then steps aside, so that it can come back if the new one fails to take its place.
func (n *Neighbour) Publish(m Moves, replace bool) error {
	if err := n.Restore(m); err != nil {
		return err
	}
	refusal := m.Rename(n.Hidden, n.Name)
	if !m.Refused(refusal) {
		return refusal
	}
	for _, name := range []string{n.Name, n.Hidden} {
		if err := m.Stat(name); m.Refused(err) {
			return refusal
		} else if err != nil {
			return err
		}
	}
	if !replace {
		return fs.ErrExist
	}
	n.aside = hiddenBeside(n.Name)
	if err := m.Rename(n.Name, n.aside); err != nil {
		return err
	}
	if err := m.Rename(n.Hidden, n.Name); err != nil {
		return err
	}
	return n.Restore(m)
}

// Restore brings back an old file that stepped aside, or removes it if its place has been taken.
func (n *Neighbour) Restore(m Moves) error {
	if n.aside == "" {
		return nil
	}
	err := m.Stat(n.Name)
	if m.Refused(err) {
		err = m.Rename(n.aside, n.Name)
	} else if err == nil {
		if err = m.Remove(n.aside); m.Refused(err) { // it never moved, or is gone already
			err = nil
		}
	}
	if err == nil {
		n.aside = ""
	}
	return err
}
