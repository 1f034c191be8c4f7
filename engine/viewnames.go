package engine

// ViewNames lists the views of a schema, given by its listed name.
func (e *Engine) ViewNames(schema string) []string {
	var names []string
	for _, v := range e.views.in(schema) {
		names = append(names, v.name)
	}
	return names
}
