package mysql

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/go-sql-driver/mysql"

	"ccvfs/backends/database"
	"ccvfs/batch"
)

// Encoder spells bytes in hex, since the lines are read as UTF-8.
func (*Database) Encoder(load database.Load) database.Encoder {
	return database.Lines(load.Columns, func(column database.Column) database.Spell {
		if column.Type.Kind == batch.Bytes {
			return func(dst []byte, v *batch.Vector, row int) []byte { return hex.AppendEncode(dst, v.Bytes(row)) }
		}
		return database.Plain
	})
}

// decode is the expression that makes a column's value of its text.
func decode(column database.Column, text string) string {
	switch {
	case column.Type.Kind == batch.Bytes:
		return "UNHEX(" + text + ")"
	case column.Native == "bit":
		return "CAST(" + text + " AS UNSIGNED)"
	}
	return text
}

// Sender uses LOAD DATA where the server allows it and the load needs nothing more.
func (c *conn) Sender(ctx context.Context, load database.Load) (database.Sender, error) {
	err := c.Exec(ctx, "SET sql_mode = 'STRICT_ALL_TABLES,NO_AUTO_VALUE_ON_ZERO', sql_notes = 1, max_error_count = 64")
	// The zone is otherwise left alone, since defaults and triggers depend on it.
	if err == nil && slices.ContainsFunc(load.Columns, func(column database.Column) bool { return column.Native == "timestamp" }) {
		err = c.Exec(ctx, inUTC)
	}
	if err != nil {
		return nil, err
	}
	allowed, err := database.Values(ctx, c, "SELECT @@local_infile")
	if err != nil {
		return nil, err
	}
	if allowed[0] == "1" && !load.Ignore && len(load.Updates) == 0 {
		return c.bulkSender(load), nil
	}
	return c.insertSender(load), nil
}

func (c *conn) bulkSender(load database.Load) database.Sender {
	var fields, assignments []string
	for i, column := range load.Columns {
		field, variable := c.db.Quote(column.Name), "@field"+strconv.Itoa(i)
		if value := decode(column, variable); value != variable {
			field, assignments = variable, append(assignments, field+" = "+value)
		}
		fields = append(fields, field)
	}
	reader, verb := rand.Text(), ""
	if load.Replace {
		verb = "REPLACE"
	}
	into, set := "LOAD DATA LOCAL INFILE 'Reader::"+reader+"' "+verb+" INTO TABLE "+load.Table.In(c.db), ""
	if len(assignments) > 0 {
		set = " SET " + strings.Join(assignments, ", ")
	}
	return func(ctx context.Context, data []byte, rows int) (int, error) {
		mysql.RegisterReaderHandler(reader, func() io.Reader { return bytes.NewReader(data) })
		defer mysql.DeregisterReaderHandler(reader)
		affected, err := c.strictly(ctx, fmt.Sprintf("%s CHARACTER SET %s (%s)%s", into, characterSet(data), strings.Join(fields, ", "), set))
		if err == nil && affected < rows && !load.Replace {
			err = &database.Refusal{Reason: "the server skipped the row"}
		}
		return 0, err
	}
}

// characterSet calls ASCII latin1, which the server splits into fields faster.
func characterSet(text []byte) string {
	var seen uint64
	for ; len(text) >= 8; text = text[8:] {
		seen |= binary.NativeEndian.Uint64(text)
	}
	for _, c := range text {
		seen |= uint64(c)
	}
	if seen&0x8080808080808080 == 0 {
		return "latin1"
	}
	return "utf8mb4"
}

// insertSender sends values as the parameters of INSERT statements of many rows.
func (c *conn) insertSender(load database.Load) database.Sender {
	const mostParameters, mostBytes = 10_000, 1 << 20
	verb, updates := "INSERT", database.List(load.Updates, func(u database.Update) string {
		return c.db.Quote(u.Column) + " = VALUES(" + c.db.Quote(u.From) + ")"
	})
	if load.Replace {
		verb = "REPLACE"
	} else if first := c.db.Quote(load.Columns[0].Name); load.Ignore {
		updates = first + " = " + first // IGNORE would also let wrong values pass
	}
	// MySQL updates whichever row it meets. It is stopped by a NULL in that row's key.
	guarded := len(load.Table.Keys) > 1 && len(load.Key) > 0 && load.Key[0].NotNull
	if guarded {
		first, offered := c.db.Quote(load.Key[0].Name), database.List(load.Key, func(k database.Column) string { return "VALUES(" + c.db.Quote(k.Name) + ")" })
		updates = fmt.Sprintf("%s = IF((%s) = (%s), %[1]s, NULL), %[4]s", first, database.Names(c.db, load.Key), offered, updates)
	}
	if updates != "" {
		updates = " ON DUPLICATE KEY UPDATE " + updates
	}
	head := verb + " INTO " + load.Table.In(c.db) + " (" + database.Names(c.db, load.Columns) + ") VALUES "
	tuple := ",(" + database.List(load.Columns, func(column database.Column) string { return decode(column, "?") }) + ")"
	return func(ctx context.Context, data []byte, _ int) (ignored int, err error) {
		for len(data) > 0 {
			var args []any
			rows := 0
			for start := len(data); len(data) > 0 && len(args) < mostParameters && start-len(data) < mostBytes; rows++ {
				var line []byte
				line, data, _ = bytes.Cut(data, []byte("\n"))
				args = appendValues(args, line)
			}
			affected, err := c.strictly(ctx, head+strings.Repeat(tuple, rows)[1:]+updates, args...)
			if refused, ok := errors.AsType[*database.Refusal](err); ok && guarded && refused.Column == load.Key[0].Name && strings.HasSuffix(refused.Reason, "cannot be null") {
				err = &database.Refusal{Reason: "another row has the same value in a unique key"}
			}
			if err != nil {
				return 0, err
			}
			if load.Ignore {
				ignored += rows - affected
			}
		}
		return ignored, nil
	}
}

func appendValues(args []any, line []byte) []any {
	for field := range bytes.SplitSeq(line, []byte("\t")) {
		if value := database.Unescape(field); value == nil {
			args = append(args, nil)
		} else {
			args = append(args, string(value))
		}
	}
	return args
}

// strictly runs a statement, and makes a Refusal of an error or warning about a row.
func (c *conn) strictly(ctx context.Context, statement string, args ...any) (affected int, err error) {
	result, err := c.session.ExecContext(ctx, statement, args...)
	if refused := new(*mysql.MySQLError); errors.As(err, refused) && aboutRow(*refused) {
		return 0, refusal((*refused).Message)
	} else if err != nil {
		return 0, classify(err)
	}
	warnings, err := database.Strings(ctx, c, "SHOW WARNINGS")
	if err != nil {
		return 0, err
	}
	const deprecated, deprecatedForGood, unsafeForBinlog = "1287", "1681", "1592"
	for _, warning := range warnings {
		if code := warning[1]; code != deprecated && code != deprecatedForGood && code != unsafeForBinlog {
			return 0, refusal(warning[2])
		}
	}
	count, err := result.RowsAffected()
	return int(count), err
}

// aboutRow tells the errors that a row causes from those of the server, such as a full disk.
func aboutRow(err *mysql.MySQLError) bool {
	const data, constraint, viewCheck, signalled = "22", "23", "44", "45"
	const truncated, badString, badValue, noPartition, failedCheck = 1265, 1300, 1366, 1526, 3819
	return slices.Contains([]string{data, constraint, viewCheck, signalled}, string(err.SQLState[:2])) ||
		slices.Contains([]uint16{truncated, badString, badValue, noPartition, failedCheck}, err.Number)
}

func refusal(message string) *database.Refusal {
	// A row is refused for good only when it was sent alone, so its number says nothing.
	refused := &database.Refusal{Reason: strings.TrimSuffix(message, " at row 1")}
	if match := regexp.MustCompile("olumn (?:`.*`\\.)?['`]([^'`]+)['`]").FindStringSubmatch(message); match != nil {
		refused.Column = match[1]
	}
	return refused
}
