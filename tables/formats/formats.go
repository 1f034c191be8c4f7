// Package formats picks the format and codec of a file, by its settings and its name.
package formats

import (
	"context"
	"errors"
	"fmt"
	"path"
	"strings"

	"ccvfs/settings"
	"ccvfs/tables"
	"ccvfs/tables/binary"
	"ccvfs/tables/codec"
	"ccvfs/tables/csv"
	"ccvfs/tables/excel"
	"ccvfs/tables/json"
	"ccvfs/tables/lines"
	"ccvfs/tables/orc"
	"ccvfs/tables/parquet"
)

var byName = map[string]tables.Format{
	"csv": csv.Format{}, "text": lines.Format{}, "json": json.Format{}, "excel": excel.Format{},
	"parquet": parquet.Format{}, "orc": orc.Format{}, "binary": binary.Format{}, "canal-json": json.Canal{},
}

var bySuffix = map[string]string{
	".csv": "csv", ".tsv": "csv", ".tab": "csv", ".psv": "csv",
	".json": "json", ".jsonl": "json", ".ndjson": "json", ".canal-json": "canal-json",
	".xlsx": "excel", ".xlsm": "excel", ".xls": "excel",
	".parquet": "parquet", ".orc": "orc",
	// A colSep meant for a folder's tables does not split its logs, notes and programs.
	".log": "text", ".md": "text", ".sql": "text", ".java": "text", ".js": "text", ".cpp": "text", ".c": "text",
}

// Choice is how one file is read or written.
type Choice struct {
	// Name is the value of the format setting.
	Name   string
	Format tables.Format
	Codec  codec.Codec
	// Stem is the file's name without the codec's suffix.
	Stem string
}

// For chooses for the file with the given name.
func For(name string, s settings.Settings) Choice {
	choice := Choice{Name: s.Format}
	choice.Codec, choice.Stem = codec.For(path.Base(name), s.Compress)
	if choice.Name == "" {
		choice.Name = bySuffix[strings.ToLower(path.Ext(choice.Stem))]
		switch declared := len(s.Declared) > 0; {
		case choice.Name == "" && !declared && s.ColSep != "":
			choice.Name = "csv"
		case choice.Name == "", choice.Name == "json" && declared:
			choice.Name = "text"
		}
	}
	if choice.Name == "parquet" || choice.Name == "orc" {
		choice.Codec = codec.None // compress names the codec of their pages
	}
	choice.Format = byName[choice.Name]
	return choice
}

// Write writes a whole file in the format and codec that its name and settings call for. It closes out.Rows.
func Write(ctx context.Context, out tables.Output) error {
	choice := For(out.Name, out.Settings)
	writer, ok := choice.Format.(tables.Writer)
	if !ok {
		return errors.Join(fmt.Errorf("format %s cannot be written", choice.Name), out.Rows.Close())
	}
	if out.Name = choice.Stem; choice.Codec == codec.None {
		return writer.Write(ctx, out)
	}
	compressor, err := choice.Codec.Create(out.To)
	if err != nil {
		return errors.Join(err, out.Rows.Close())
	}
	out.To = compressor
	return errors.Join(writer.Write(ctx, out), compressor.Close())
}
