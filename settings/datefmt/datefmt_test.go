package datefmt_test

import (
	"testing"
	"time"

	"ccvfs/settings/datefmt"
)

func TestParse(t *testing.T) {
	for _, c := range [][3]string{
		{"yyyy.MM.dd", "2024.3.1", "2024-03-01 00:00:00"},
		{"yyyyMMddHHmmss", "20240301093007", "2024-03-01 09:30:07"},
		{"dd-MMM-yy h:mm a", "01-MAR-24 12:05 am", "2024-03-01 00:05:00"},
		{"yyyy-MM-dd'T'HH:mm:ss.SSSXXX", "2024-03-01T09:00:00.5+08:00", "2024-03-01 01:00:00.5"},
		{"EEE, d MMMM yyyy", "Fri, 1 March 2024", "2024-03-01 00:00:00"},
		{"yyyy年M月d日", "2024年12月31日", "2024-12-31 00:00:00"},
		{"yyyyDDD", "2024366", "2024-12-31 00:00:00"},
		{"yyyyDDD", "2023366", ""},
		{"yyyy-MM-dd", "2024-02-30", ""},
		{"yyyy-MM-dd", "24-02-03", ""},
		{"yyyy-MM-dd", "2024-01-02T03:04:05", ""},
		{"yyyy-MM-dd HH:mm:ss.S", "2024-01-02 03:04:05.1234567", ""},
		{"yyyy-MM-dd HH:mm z", "2024-01-02 03:04 CST", ""},
	} {
		pattern, err := datefmt.Compile(c[0])
		if err != nil {
			t.Fatal(err)
		}
		got := ""
		if moment, ok := pattern.Parse([]byte(c[1])); ok {
			got = time.UnixMicro(moment.DateTime(nil)).UTC().Format("2006-01-02 15:04:05.999999")
		}
		if got != c[2] {
			t.Errorf("%s under %s is %q, want %q", c[1], c[0], got, c[2])
		}
	}
}

func FuzzWhatParsesIsWrittenBack(f *testing.F) {
	f.Add("yyyy-MM-dd hh:mm:ss.SSSSSS a", "2024-03-01 09:30:00.25 PM")
	f.Add("d MMM yyyy kk''mm", "1 Sept 1999 24'00")
	whole, _ := datefmt.Compile("yyyy-MM-dd'T'hh:mm:ss.SSSSSS a X")
	f.Fuzz(func(t *testing.T, format, text string) {
		pattern, err := datefmt.Compile(format)
		if err != nil {
			return
		}
		moment, ok := pattern.Parse([]byte(text))
		if !ok || moment.Year < 1 || moment.Year > 9998 {
			return
		}
		pattern.Append(nil, moment.DateTime(nil))
		if again, ok := whole.Parse(whole.Append(nil, moment.DateTime(nil))); !ok || again.DateTime(nil) != moment.DateTime(nil) {
			t.Errorf("%+v came back as %+v", moment, again)
		}
	})
}
