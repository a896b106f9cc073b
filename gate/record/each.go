package record

import (
	"encoding/json"
	"fmt"
	"os"
)

// Each hands over the windows of a log that are wanted, one at a time with their observations.
// A window that has lost some has fewer than its Lines.
func Each(path string, wanted func(Window) bool, visit func(Window) error) (warnings []string, err error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	var current *Window
	damaged := 0
	finish := func() error {
		if current == nil {
			return nil
		}
		return visit(*current)
	}
	err = Read(file, Visitor{
		Window: func(next Window) error {
			err := finish()
			if current = nil; wanted(next) {
				current = &next
			}
			return err
		},
		Observation: func(line []byte) {
			var o observationLine
			if current != nil && json.Unmarshal(line, &o) == nil && o.Window == current.Window.ID {
				current.Input.Observations = append(current.Input.Observations, o.Observation)
			}
		},
		Damaged: func([]byte) { damaged++ },
	})
	if err == nil {
		err = finish()
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	if damaged > 0 {
		warnings = []string{DamageWarning(path, damaged)}
	}
	return warnings, nil
}
