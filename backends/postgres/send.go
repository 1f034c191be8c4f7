package postgres

import (
	"bytes"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"ccvfs/backends/database"
	"ccvfs/batch"
)

// Encoder spells rows in binary, which costs the server least, if all their types have that form.
func (*Database) Encoder(load database.Load) database.Encoder {
	if wires := binaryWires(load); wires != nil {
		return (&binaryEncoder{wires: wires, fields: make([]field, len(wires))}).encode
	}
	return database.Lines(load.Columns, func(column database.Column) database.Spell {
		switch column.Native {
		case "bytea":
			return func(dst []byte, v *batch.Vector, row int) []byte {
				return hex.AppendEncode(append(dst, `\\x`...), v.Bytes(row))
			}
		case "timestamptz":
			return func(dst []byte, v *batch.Vector, row int) []byte { return append(v.AppendText(dst, row), "+00"...) }
		}
		return database.Plain
	})
}

// Rows that may meet their key pass through a temporary table, since COPY has no ON CONFLICT.
const incoming = "pg_temp.ccvfs_incoming"

func (c *conn) Sender(ctx context.Context, load database.Load) (database.Sender, error) {
	// A deferred constraint would fail the commit, when the row at fault can no longer be left out.
	before := ""
	if load.Tolerant {
		before = "SET CONSTRAINTS ALL IMMEDIATE; "
	}
	table := load.Table.In(c.db)
	if load.Refuses() || !load.Table.Unique {
		return func(ctx context.Context, data []byte, _ int) (int, error) {
			return 0, asRefusal(c.copy(ctx, before, table, load, data))
		}, nil
	}
	merge, err := c.mergeStatement(load)
	if err != nil {
		return nil, err
	}
	err = c.Exec(ctx, fmt.Sprintf("CREATE TABLE %s AS SELECT %s FROM %s LIMIT 0; ALTER TABLE %[1]s ADD ccvfs_order bigserial",
		incoming, database.Names(c.db, load.Columns), table))
	return func(ctx context.Context, data []byte, rows int) (int, error) {
		if err := c.copy(ctx, before+"TRUNCATE "+incoming+"; ", incoming, load, data); err != nil {
			return 0, asRefusal(err)
		}
		results, err := c.session.Exec(ctx, merge).ReadAll()
		if err != nil || !load.Ignore {
			return 0, asRefusal(c.classify(err))
		}
		return rows - int(results[0].CommandTag.RowsAffected()), nil
	}, err
}

func (c *conn) copy(ctx context.Context, before, table string, load database.Load, data []byte) error {
	sql := before + "COPY " + table + " (" + database.Names(c.db, load.Columns) + ") FROM STDIN"
	var rows io.Reader = bytes.NewReader(data)
	if binaryWires(load) != nil {
		const header, trailer = "PGCOPY\n\xff\r\n\x00" + "\x00\x00\x00\x00" + "\x00\x00\x00\x00", "\xff\xff"
		sql, rows = sql+" BINARY", io.MultiReader(strings.NewReader(header), rows, strings.NewReader(trailer))
	}
	_, err := c.session.CopyFrom(ctx, rows, sql)
	return c.classify(err)
}

func (c *conn) mergeStatement(load database.Load) (string, error) {
	names := database.Names(c.db, load.Columns)
	insert := "INSERT INTO " + load.Table.In(c.db) + " (" + names + ") OVERRIDING SYSTEM VALUE "
	source := "SELECT " + names + " FROM " + incoming + " ORDER BY ccvfs_order"
	if load.Ignore {
		return insert + source + " ON CONFLICT DO NOTHING", nil
	}
	chosen := slices.IndexFunc(load.Table.Keys, func(key []string) bool {
		return !slices.ContainsFunc(key, func(name string) bool {
			return !slices.ContainsFunc(load.Columns, func(column database.Column) bool { return column.Name == name })
		})
	})
	if chosen < 0 {
		return "", errors.New("to replace or update rows, the columns must include a primary or unique key")
	}
	key, updates := load.Table.Keys[chosen], load.Updates
	if load.Replace {
		for _, column := range load.Table.Columns {
			if !column.Generated {
				updates = append(updates, database.Update{Column: column.Name, From: column.Name})
			}
		}
	}
	updates = slices.DeleteFunc(slices.Clone(updates), func(u database.Update) bool {
		return u.Column == u.From && slices.Contains(key, u.Column)
	})
	action := "NOTHING"
	if len(updates) > 0 {
		action = "UPDATE SET " + database.List(updates, func(u database.Update) string {
			return c.db.Quote(u.Column) + " = EXCLUDED." + c.db.Quote(u.From)
		})
	}
	// One INSERT may not meet a key twice, so each row has its own, in order.
	body := fmt.Sprintf(`#variable_conflict use_column
		DECLARE ccvfs_row record; BEGIN FOR ccvfs_row IN %s LOOP %s VALUES (%s) ON CONFLICT (%s) DO %s; END LOOP; END`,
		source, insert, database.List(load.Columns, func(column database.Column) string { return "ccvfs_row." + c.db.Quote(column.Name) }),
		database.List(key, c.db.Quote), action)
	return "DO E'" + strings.NewReplacer(`\`, `\\`, `'`, `''`).Replace(body) + "'", nil
}

// asRefusal tells the errors that a row causes from those of the server, such as a full disk.
func asRefusal(err error) error {
	var refused *pgconn.PgError
	if !errors.As(err, &refused) {
		return err
	}
	const data, constraint, viewCheck, raised, tooLarge = "22", "23", "44", "P0", "54"
	if !slices.Contains([]string{data, constraint, viewCheck, raised, tooLarge}, refused.Code[:2]) {
		return err
	}
	refusal := &database.Refusal{Column: refused.ColumnName, Reason: refused.Message}
	if _, column, ok := strings.Cut(refused.Where, ", column "); ok && refusal.Column == "" {
		refusal.Column, _, _ = strings.Cut(column, `: "`)
	}
	if strings.HasSuffix(refused.Message, ": 0x00") {
		refusal.Reason = "PostgreSQL cannot store a NUL byte in text"
	} else if strings.HasPrefix(refused.Detail, "Key ") {
		refusal.Reason += ": " + refused.Detail
	}
	return refusal
}
