package main

import "errors"

// openTargets adds the blueprint's targets to its catalog and engine.
func (a *app) openTargets(b *blueprint) error {
	if len(b.targets) > 0 {
		return errors.ErrUnsupported
	}
	return nil
}
