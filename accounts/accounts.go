// Package accounts says who may log in, and what they may read and write. It
// imports nothing from this module.
package accounts

import "slices"

// Everything is the grant that covers every source, or every target.
const Everything = "*"

// User is an account.
type User struct {
	Name     string
	Password Password
	// Read lists sources, or folders as source/folder.
	Read []string
	// Write lists targets, which can be read too.
	Write []string
}

// Owner is the account of whoever started the process.
func Owner() *User {
	return &User{Name: "root", Read: []string{Everything}, Write: []string{Everything}}
}

// MayWrite reports whether the user may write to a target.
func (u *User) MayWrite(target string) bool { return covers(u.Write, target) }

// MayRead reports whether the user may read the whole of a source or target.
func (u *User) MayRead(name string) bool { return covers(u.Read, name) || u.MayWrite(name) }

// Unlimited reports whether the user may read and write everything, and so may see and stop the statements of others.
func (u *User) Unlimited() bool { return covers(u.Read, Everything) && u.MayWrite(Everything) }

func covers(grants []string, name string) bool {
	return slices.Contains(grants, Everything) || slices.Contains(grants, name)
}
