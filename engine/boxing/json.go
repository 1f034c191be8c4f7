package boxing

import (
	"context"
	"sync"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"

	"ccvfs/batch"
	"ccvfs/engine/exact/value"
)

// document is JSON from a vector. It is parsed only if something looks into it,
// and otherwise goes back into a vector as it was spelled, just as it does on batches.
type document struct {
	text   []byte
	parsed func() (types.JSONDocument, error)
}

func newDocument(text []byte) *document {
	return &document{text, sync.OnceValues(func() (types.JSONDocument, error) { return value.ParseJSON(text) })}
}

// ToInterface implements sql.JSONWrapper.
func (d *document) ToInterface(context.Context) (any, error) {
	parsed, err := d.parsed()
	return parsed.Val, err
}

// Clone implements sql.JSONWrapper. The engine changes a clone in place, so it is never one that keeps its text.
func (d *document) Clone(ctx context.Context) sql.JSONWrapper {
	parsed, err := d.parsed()
	if err != nil {
		return d
	}
	return parsed.Clone(ctx)
}

// String is the same for equal documents, as the engine hashes them by it.
func (d *document) String() string {
	parsed, err := d.parsed()
	if err != nil {
		return string(d.text)
	}
	return parsed.String()
}

func appendJSON(ctx *sql.Context, v *batch.Vector, boxed any) error {
	switch boxed := boxed.(type) {
	case *document:
		v.AppendBytes(boxed.text)
		return nil
	case sql.JSONWrapper:
		text, err := types.JsonToMySqlBytes(ctx, boxed)
		v.AppendBytes(text)
		return err
	}
	return appendPrinted(ctx, v, types.JSON, boxed)
}
