package datax

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"ccvfs/settings"
)

// document is a job's JSON. It collects faults as it is read, so that all are
// reported at once, and knows which keys nothing has asked for.
type document struct {
	objects []*object
	faults  []error
	notes   []string
}

// object is a JSON object. A key that is null or empty counts as absent, as in DataX's templates.
type object struct {
	doc    *document
	path   string
	fields map[string]json.RawMessage
	asked  []string
}

// parse also takes what DataX's parser lets pass: comments, trailing commas and tabs in strings.
func parse(text string) (*object, error) {
	const quoted = `"(?:[^"\\\n]|\\.)*"`
	for _, lenient := range []string{`//[^\n]*|/\*(?s:.*?)\*/`, `,\s*[}\]]`} {
		text = regexp.MustCompile(quoted+"|"+lenient).ReplaceAllStringFunc(text, func(match string) string {
			switch match[0] {
			case '"':
				return strings.ReplaceAll(match, "\t", `\t`)
			case ',':
				return match[1:]
			}
			return " " + strings.Repeat("\n", strings.Count(match, "\n"))
		})
	}
	var raw json.RawMessage
	if err := settings.DecodeStrictly(text, &raw); err != nil {
		return nil, fmt.Errorf("the job is not valid JSON: %w", err)
	}
	return new(document).object("", raw), nil
}

func (d *document) object(path string, raw json.RawMessage) *object {
	o := &object{doc: d, path: path}
	if raw != nil && json.Unmarshal(raw, &o.fields) != nil {
		d.faults = append(d.faults, fmt.Errorf("%s must be an object", cmp.Or(strings.TrimSuffix(path, "."), "a job")))
	}
	d.objects = append(d.objects, o)
	return o
}

// err lists the faults, with the keys that nothing has asked for.
func (d *document) err() error {
	for _, o := range d.objects {
		for _, key := range slices.Sorted(maps.Keys(o.fields)) {
			if slices.Contains(o.asked, key) || isEmpty(o.fields[key]) {
				continue
			}
			if len(o.asked) == 0 {
				o.fail(key, "is not supported")
			} else {
				o.fail(key, "is not supported; the nearest key is %s", settings.Nearest(key, o.asked))
			}
		}
	}
	return errors.Join(d.faults...)
}

func isEmpty(raw json.RawMessage) bool {
	var compact bytes.Buffer
	return json.Compact(&compact, raw) != nil || slices.Contains([]string{`null`, `""`, `[]`, `{}`, `[""]`}, compact.String())
}

func (o *object) fail(key, format string, args ...any) {
	o.doc.faults = append(o.doc.faults, fmt.Errorf("%s%s %s", o.path, key, fmt.Sprintf(format, args...)))
}

func (o *object) get(key string) json.RawMessage {
	if o.asked = append(o.asked, key); isEmpty(o.fields[key]) {
		return nil
	}
	return o.fields[key]
}

func (o *object) has(key string) bool { return o.get(key) != nil }

// allow accepts keys that only tune DataX itself.
func (o *object) allow(keys ...string) { o.asked = append(o.asked, keys...) }

// note accepts keys that would do something in DataX, and says that here they do not.
func (o *object) note(why string, keys ...string) {
	for _, key := range keys {
		if o.has(key) {
			o.doc.notes = append(o.doc.notes, fmt.Sprintf("%s%s has no effect: %s", o.path, key, why))
		}
	}
}

// abandon keeps the keys of an object that is at fault from being listed one by one.
func (o *object) abandon() { o.asked = slices.AppendSeq(o.asked, maps.Keys(o.fields)) }

func (o *object) child(key string) *object { return o.doc.object(o.path+key+".", o.get(key)) }

// items takes a single value as a list of one.
func (o *object) items(key string) (items []json.RawMessage) {
	if raw := o.get(key); raw != nil && json.Unmarshal(raw, &items) != nil {
		return []json.RawMessage{raw}
	}
	return items
}

func (o *object) children(key string) (children []*object) {
	for i, raw := range o.items(key) {
		children = append(children, o.doc.object(fmt.Sprintf("%s%s[%d].", o.path, key, i), raw))
	}
	return children
}

// only is the one object of a list.
func (o *object) only(key string) *object {
	children := o.children(key)
	if len(children) != 1 {
		o.fail(key, "must have exactly one entry")
		children = append(children, o.doc.object(o.path+key+".", nil))
	}
	for _, extra := range children[1:] {
		extra.abandon()
	}
	return children[0]
}

func (o *object) texts(key string) (texts []string) {
	for _, raw := range o.items(key) {
		texts = append(texts, settings.Scalar(raw))
	}
	return texts
}

func (o *object) text(key, fallback string) string {
	if raw := o.get(key); raw != nil {
		return settings.Scalar(raw)
	}
	return fallback
}

// verbatim is text for a key whose empty string means something.
func (o *object) verbatim(key string) (text string, given bool) {
	o.allow(key)
	raw, given := o.fields[key]
	return settings.Scalar(raw), given && string(raw) != "null"
}

func (o *object) required(key string) string {
	text := o.text(key, "")
	if text == "" {
		o.fail(key, "is required")
	}
	return text
}

// choice is one of the choices, in lower case. The first is the default.
func (o *object) choice(key string, choices ...string) string {
	text := strings.ToLower(o.text(key, choices[0]))
	if !slices.Contains(choices, text) {
		o.fail(key, "is %q, but only %s is supported", text, strings.Join(choices, " or "))
		return choices[0]
	}
	return text
}

func (o *object) flag(key string, fallback bool) bool {
	return o.choice(key, strconv.FormatBool(fallback), strconv.FormatBool(!fallback)) == "true"
}

// number is 0 when absent.
func (o *object) number(key string) int {
	n, err := strconv.Atoi(o.text(key, "0"))
	if err != nil {
		o.fail(key, "must be a whole number")
	}
	return n
}

// layer is settings that keys of the job stand for.
type layer []settings.Pair

func (l *layer) set(key, value string) { *l = append(*l, settings.Pair{Key: key, Value: value}) }

// copy sets a setting from a key of the job, if that is given.
func (l *layer) copy(setting string, o *object, key string) {
	if value := o.text(key, ""); value != "" {
		l.check(setting, value, o, key)
	}
}

// check is set for a value that may be wrong, in which case it blames a key of the job.
func (l *layer) check(setting, value string, o *object, key string) {
	if _, err := settings.Default().With(settings.Pair{Key: setting, Value: value}); err != nil {
		o.fail(key, "is not supported as given: %v", err)
		return
	}
	l.set(setting, value)
}
