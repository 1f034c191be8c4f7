//go:build !amd64

package infer

import "ccvfs/batch"

func (Rule) appendShort(_ *Style, _, _ *batch.Vector, misfits []int32) []int32 { return misfits }
