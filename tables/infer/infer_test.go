package infer

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"ccvfs/batch"
	"ccvfs/settings"
)

func styleOf(t testing.TB, options string) *Style {
	var pairs []settings.Pair
	for option := range strings.FieldsSeq(options) {
		key, value, _ := strings.Cut(option, "=")
		pairs = append(pairs, settings.Pair{Key: key, Value: value})
	}
	s, err := settings.Default().With(pairs...)
	if err != nil {
		t.Fatal(err)
	}
	return NewStyle(s)
}

// cellsOf leaves digits after the last cell, so that the hot path can run.
func cellsOf(texts ...string) *batch.Vector {
	cells := new(batch.Vector)
	for _, text := range texts {
		cells.AppendString(text)
	}
	cells.Data = append(cells.Data, "12345678"...)
	return cells
}

func show(v *batch.Vector) string {
	texts := make([]string, v.Len())
	for row := range texts {
		if texts[row] = "∅"; !v.Nulls.Has(row) {
			texts[row] = string(v.AppendShortText(nil, row))
		}
	}
	return strings.Join(texts, "|")
}

func inferRule(style *Style, cells *batch.Vector) (Rule, string) {
	var evidence Evidence
	evidence.ObserveAll(style, cells)
	verdict := evidence.Judge(style, evidence)
	return Rule{Type: verdict.Shape.Type(), Spelling: verdict.Spelling}, verdict.Doubt
}

func TestInference(t *testing.T) {
	for _, c := range []struct{ options, cells, want string }{
		{"", "1|-20| 3 |NA|n/a|", "bigint 1|-20|3|∅|∅|∅"},
		{"", "9223372036854775807|-9223372036854775808", "bigint 9223372036854775807|-9223372036854775808"},
		{"", "9223372036854775808|1", "decimal(38,0) 9223372036854775808|1"},
		{"", "4|2.75|.5", "decimal(18,2) 4.00|2.75|0.50"},
		{"", "1.234|2.000", "decimal(18,3) 1.234|2.000"},
		{"", "1e3|2.5E-7", "double 1000|0.00000025"},
		{"", "1e3|9007199254740993", "bigint 1000|9007199254740993"},
		{"", "0.12345678901234568|1234.5", "double 0.12345678901234568|1234.5"},
		{"", "1e400", "text 1e400"},
		{"", "12|0012", "text 12|0012"},
		{"", "+4790000002", "text +4790000002"},
		{"", "NA|NULL", "text NA|NULL"},
		{"", "1,234.50|7", "decimal(18,2) 1234.50|7.00"},
		{"", "1,234,567|1,234", "bigint 1234567|1234"},
		{"", "1.234,50|1.234", "decimal(18,2) 1234.50|1234.00"},
		{"", "1\u00a0234|1'000", "bigint 1234|1000"},
		{"", "1,234|999", "text? decimalSep"},
		{"", "1,5|2.5", "text? decimalSep"},
		{"", "555 123 456", "text? decimalSep"},
		{"", "192.168.100.200", "text 192.168.100.200"},
		{"colSep=;", "1.234", "text? decimalSep"},
		{"decimalSep=,", "1.234", "bigint 1234"},
		{"nullFormat=-999", "-999|5", "bigint ∅|5"},
		{"nullFormat=null", "NULL|5", "text NULL|5"},
		{"", "true|FALSE", "boolean 1|0"},
		{"", "true|1", "text true|1"},
		{"", "2024-02-29|2024/3/1|2024年3月2日|3 Mar 2024|March 4th, 2024", "date 2024-02-29|2024-03-01|2024-03-02|2024-03-03|2024-03-04"},
		{"", "2024-02-30", "text 2024-02-30"},
		{"", "03/02/2024|31/01/2024", "date 2024-02-03|2024-01-31"},
		{"", "3/2/2024 1:05 PM|1/31/2024", "datetime 2024-03-02 13:05:00|2024-01-31 00:00:00"},
		{"", "03/02/2024|04/01/2024", "text? dateFormat"},
		{"", "13/02/2024|02/13/2024", "text? dateFormat"},
		{"", "3/1/24", "text? dateFormat"},
		{"colSep=;", "03.02.2024", "date 2024-02-03"},
		{"dateFormat=MM/dd/yyyy", "03/02/2024|2024-01-31", "date 2024-03-02|2024-01-31"},
		{"dateFormat=yyyyMMdd", "20240301", "date 2024-03-01"},
		{"dateFormat=yyyyMMdd", "20240301|17", "bigint 20240301|17"},
		{"", "2024-03-01T09:00:00.25+08:00|2024-03-01 09:00:00.123456000Z", "datetime(6) 2024-03-01 01:00:00.250000|2024-03-01 09:00:00.123456"},
		{"", "2024-03-01 09:00:00.1234567", "text 2024-03-01 09:00:00.1234567"},
		{"", "0000-01-01T00:00:00+08:00", "text 0000-01-01T00:00:00+08:00"},
		{"timeZone=Asia/Shanghai", "2024-03-01 09:00:00", "datetime 2024-03-01 01:00:00"},
		{"", "09:30|9:30:05", "time 09:30:00|09:30:05"},
		{"", "09:30:00|2024-03-01", "text 09:30:00|2024-03-01"},
		{"", "(20.25)|1,234.50-|- 3.00|１２．５|−1", "decimal(18,2) -20.25|-1234.50|-3.00|12.50|-1.00"},
		{"", "(1.234)|2", "text? decimalSep"},
		{"", "1.5|(1)|(2.25)", "text? decimalSep"},
		{"", "(1,2)|(3,4)", "text? decimalSep"},
		{"", "(10,20)|(30,45)", "text? decimalSep"},
		{"", "(3.14)|(2.10)", "text? decimalSep"},
		{"", "(10,20)|5,00", "decimal(18,2) -10.20|5.00"},
		{"", "(1,234.50)|(2.10)", "decimal(18,2) -1234.50|-2.10"},
		{"decimalSep=,", "(10,20)", "decimal(18,2) -10.20"},
		{"", "12-|13.5", "text? decimalSep"},
		{"", "- 5|2.5", "text? decimalSep"},
		{"", "(020)|1.5", "text (020)|1.5"},
		{"", "(1)|2-|3", "text? decimalSep"},
		{"decimalSep=.", "(1)|2-|3", "bigint -1|-2|3"},
		{"", "(-1.5)", "text (-1.5)"},
		{"", "1,23,456.50|12,34,567", "decimal(18,2) 123456.50|1234567.00"},
		{"", "1,23,456|7", "text? decimalSep"},
		{"", "1,23,456|12,345", "bigint 123456|12345"},
		{"", "1,23,45|1,234,56,789", "text 1,23,45|1,234,56,789"},
		{"", "$1.50|12%", "text $1.50|12%"},
		{"dropUnits=$", "$1,234.50|($5.00)|$(2)|-$7| $ - |3", "decimal(18,2) 1234.50|-5.00|-2.00|-7.00|0.00|3.00"},
		{"dropUnits=€ dropUnits=% colSep=;", "-12,5 €|2.500 €|19 %|1,00- €", "decimal(18,2) -12.50|2500.00|19.00|-1.00"},
		{"dropUnits=m", "5 m|7 mm", "text 5 m|7 mm"},
		{"dropUnits=m dropUnits=mm", "5 m|7mm", "bigint 5|7"},
		{"dropUnits=$ dropUnits=USD", "$5 USD|USD -", "bigint 5|0"},
		{"dropUnits=kg", "5 kg|- kg", "text 5 kg|- kg"},
		{"dropUnits=$", "$1|€1", "text $1|€1"},
		{"", "２０２４年３月２日|2024년 3월 1일|2024. 03. 01.|2024-Mar-01", "date 2024-03-02|2024-03-01|2024-03-01|2024-03-01"},
		{"", "Fri Mar 01 09:30:00 UTC 2024|Fri Mar  1 09:30:00 2024|17-JUN-2003 01.30.00.000000000 PM", "datetime 2024-03-01 09:30:00|2024-03-01 09:30:00|2003-06-17 13:30:00"},
		{"", "2024-03-01 09:00-10:00|2024-03-01 11:00-12:00", "text? dateFormat"},
		{"", "1 Mar 2024 9:00 AM-10", "text? dateFormat"},
		{"", "2024-03-01T09:00-10:00|2024-03-01 09:00:00-10|1 Mar 2024 09:00 -1000", "datetime 2024-03-01 19:00:00|2024-03-01 19:00:00|2024-03-01 19:00:00"},
		{"dateFormat=yyyy/MM/dd_HH:mmXXX", "2024/03/01_09:00-10:00", "datetime 2024-03-01 19:00:00"},
		{"", "28.03.24", "text? dateFormat"},
		{"", "1.2.10", "text 1.2.10"},
		{"trim=true", " a |b", "text a|b"},
	} {
		style, cells := styleOf(t, c.options), cellsOf(strings.Split(c.cells, "|")...)
		rule, doubt := inferRule(style, cells)
		values, misfits := rule.Convert(style, cells, new(batch.Vector), nil)
		got := fmt.Sprint(rule.Type, " ", show(values))
		if doubt != "" && rule.Type.Kind == batch.Text {
			got = "text? " + doubt
		}
		if got != c.want || len(misfits) > 0 {
			t.Errorf("%s %s: got %s, misfits %v; want %s", c.options, c.cells, got, misfits, c.want)
		}
	}
}

func TestAWarningShowsWhatKeepsAColumnText(t *testing.T) {
	for cells, want := range map[string]string{
		"1.5|-|2": "nullFormat=- ", "2024-03-01|0000-00-00": "nullFormat=0000-00-00", "NaN|1.5": "nullFormat=NaN", "true|#N/A": "nullFormat=#N/A",
		"$1,234.50|($5.00)": "dropUnits=$ ", "12,5 €|3": "dropUnits=€", "12.5%": "dropUnits=%", "1200元": "dropUnits=元", "5 EUR": "dropUnits=EUR",
		"+1.50|-2.00": "declare", "1|qty|2": "header", "(1)|2": `"(1)"`, "(10,20)": `"(10,20)"`, "(1.50)|(2)": `"(2)"`,
		"-|-": "", "1|-|word": "", "12a|1": "", "+4790000002": "", "1,234|word": "", "$1 off": "", "qty": "", "1.5|2": "",
	} {
		style, evidence := styleOf(t, ""), Evidence{Heading: "qty"}
		evidence.ObserveAll(style, cellsOf(strings.Split(cells, "|")...))
		if got := evidence.Warning(evidence.Judge(style, evidence).Doubt); !strings.Contains(got, want) || want == "" && got != "" {
			t.Errorf("%s: got %q, want %q", cells, got, want)
		}
	}
}

func TestColumnsOfDoubles(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	for range 300 {
		texts, spread := make([]string, 20), 1+random.IntN(9)
		for i := range texts {
			value := random.NormFloat64() * math.Pow10(random.IntN(2*spread)-spread)
			texts[i] = strconv.FormatFloat(value, 'g', 17-18*min(random.IntN(60), 1), 64)
		}
		checkColumn(t, "", texts)
	}
}

func TestShortestDoubleAgreesWithStrconv(t *testing.T) {
	random, sure := rand.New(rand.NewPCG(3, 4)), 0
	const trials = 200_000
	for i := range trials {
		value := math.Ldexp(1+float64(min(i%8, 1))*random.Float64(), random.IntN(1400)-700)
		if i%3 == 0 {
			value = math.Ldexp(value/math.Ldexp(1, math.Ilogb(value)), random.IntN(70)) // where decimals can fall on ties
		}
		var n number
		n.parse([]byte(strconv.FormatFloat(value, 'e', []int{-1, -1, 16, 15, random.IntN(15)}[i%5], 64)), 0)
		digits, _ := n.scaled(-n.exponent)
		digits += int64(i % 7 / 6)
		got, ok := shortestDouble(uint64(digits), n.exponent)
		if !ok {
			continue
		}
		text := fmt.Sprint(digits, "e", n.exponent)
		want, _ := strconv.ParseFloat(text, 64)
		if sure++; got != want || !n.parse([]byte(text), 0) || !n.spells(want, -1) {
			t.Fatalf("%s gave %v, but is %v", text, got, want)
		}
	}
	if sure < trials/2 {
		t.Errorf("sure of only %d of %d", sure, trials)
	}
}

func TestDeclaredTypesHoldAValueExactlyOrRefuseIt(t *testing.T) {
	for _, c := range []struct {
		t           batch.Type
		cells, want string
	}{
		{batch.Type{Kind: batch.Integer}, "007|+5|1.0|1e3|-2147483648|2147483648|1.9|x", "7|5|1|1000|-2147483648|!|!|!"},
		{batch.Type{Kind: batch.Decimal, Size: 5, Scale: 2}, "999.99|1.500|1000|2.505", "999.99|1.50|!|!"},
		{batch.Type{Kind: batch.Double}, "0.10000000000000001|9007199254740993|1e999", "0.1|!|!"},
		{batch.Type{Kind: batch.Boolean}, "1|no|T|2", "1|0|1|!"},
		{batch.Type{Kind: batch.Date}, "20240301|2024-03-01 00:00:00|2024-03-01 00:00:01|03/02/2024", "2024-03-01|2024-03-01|!|!"},
		{batch.Type{Kind: batch.Time}, "-838:59:59|25:00:00|839:00:00|10:00:00.5", "-838:59:59|25:00:00|!|!"},
		{batch.Type{Size: 3}, "仓库甲|abcd", "仓库甲|!"},
		{batch.Type{Kind: batch.JSON}, `{"a":1}|{a}`, `{"a":1}|!`},
	} {
		to, cells := &batch.Vector{Type: c.t}, cellsOf(strings.Split(c.cells, "|")...)
		for row := range cells.Spans {
			if Cast(to, cells, row) != nil {
				to.AppendNull()
			}
		}
		if got := strings.ReplaceAll(show(to), "∅", "!"); got != c.want {
			t.Errorf("%s as %s: got %s, want %s", c.cells, c.t, got, c.want)
		}
	}
}

// checkColumn holds for any cells: the type inferred from them takes them all,
// and the hot paths agree with the general ones under every rule.
func checkColumn(t *testing.T, options string, texts []string) {
	style, cells := styleOf(t, options), cellsOf(texts...)
	var quick, thorough Evidence
	quick.ObserveAll(style, cells)
	for _, text := range texts {
		thorough.Observe(style, []byte(text), batch.Spelled)
	}
	if !thorough.PlainText() && quick != thorough {
		t.Fatalf("%q: evidence %+v, want %+v", texts, quick, thorough)
	}
	inferred, _ := inferRule(style, cells)
	if _, misfits := inferred.Convert(style, cells, new(batch.Vector), nil); len(misfits) > 0 {
		t.Fatalf("%q %s: rows %v do not fit the inferred %+v", texts, options, misfits, inferred)
	}
	for _, kind := range []batch.Type{
		{Kind: batch.Integer}, {Kind: batch.BigInt}, {Kind: batch.Decimal, Size: 18, Scale: 2}, {Kind: batch.Decimal, Size: 5, Scale: 4},
		{Kind: batch.Decimal, Size: 38, Scale: 9}, {Kind: batch.Double}, {Kind: batch.Boolean}, {Kind: batch.Date}, {Kind: batch.DateTime}, {Kind: batch.DateTime, Scale: 3},
		{Kind: batch.Time}, {Kind: batch.Time, Scale: 6},
	} {
		for _, rule := range []Rule{{Type: kind}, {Type: kind, Declared: true}, {Type: kind, Spelling: Spelling{',', DayFirst}}, {Type: kind, Spelling: Spelling{'.', MonthFirst}}} {
			got, gotMisfits := rule.Convert(style, cells, new(batch.Vector), nil)
			want := &batch.Vector{Type: kind}
			if wantMisfits := rule.appendEach(style, cells, want, len(texts), nil); show(got) != show(want) || !slices.Equal(gotMisfits, wantMisfits) {
				t.Fatalf("%q under %+v: got %s, want %s", texts, rule, show(got), show(want))
			}
		}
	}
}

var forms = []string{
	"9", "-99", "999999", "99999999", "9999999999999", "9999999999999999999", "9.9", "-999.99", "99999.99", "9.999", "99999999999.9999",
	"0.99999999999999999", "9,99", "9,999", "9.999,99", "9,999.9", "9 999", "9e9", "9.9e-99", "NA", "", "true", "False",
	"2099-09-19", "2099/19/29", "2099-09-19 19:59:59", "2099-09-19T09:99:09.999Z", "2099-09-19 09:09:09.999999", "09/19/2099", "19.09.2099", "19:99",
	"9/9/2099 9:59", "19/9/2099 9:59:09 PM", "9-19-2099 19:59 AM", "2099-09-19T09:59:09.999+09:00", "0000-01-01 09:59:09+0900", "2099-09-19 9:59Z", "9:59:09.99", "9:59",
	"2099-09-19 09:59-19:00", "2099-09-19T09:59-09", "(9)", "9,99,999",
	"99,999,999.99", "999.999.999.999", "(9.99)", "9,99-", "$9.99", "-", "9.9999999999999999e-09", "999.9999999999999", "9,9e+9",
}

var optionSets = []string{"", "colSep=;", "decimalSep=,", "nullFormat=0", "dateFormat=dd/MM/yyyy", "timeZone=+08:00"}

func TestRandomColumns(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 12000 {
		first := random.IntN(len(forms))
		texts := make([]string, 1+random.IntN(5))
		for i := range texts {
			texts[i] = strings.Map(func(letter rune) rune {
				if random.IntN(150) == 0 {
					return rune("-.,:/ 0+e"[random.IntN(9)])
				} else if letter == '9' {
					return '0' + random.Int32N(10)
				}
				return letter
			}, forms[(first+random.IntN(3))%len(forms)])
		}
		checkColumn(t, optionSets[random.IntN(len(optionSets))], texts)
	}
}

func FuzzColumn(f *testing.F) {
	for i, form := range forms {
		f.Add(uint8(i), form+"|"+forms[(i+1)%len(forms)])
	}
	f.Fuzz(func(t *testing.T, options uint8, cells string) {
		checkColumn(t, optionSets[int(options)%len(optionSets)], strings.Split(cells, "|"))
	})
}
