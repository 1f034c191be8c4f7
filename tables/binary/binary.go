// Package binary is not built yet.
package binary

import (
	"context"
	"errors"

	"ccvfs/tables"
)

// Format is not built yet.
type Format struct{}

// Open is not built yet.
func (Format) Open(context.Context, tables.Input) (tables.Layout, error) {
	return nil, errors.ErrUnsupported
}
