package main

import (
	"errors"
	"fmt"
	"io"
	"os"

	"driftgate/gate/report"
	"driftgate/reporters"
)

// writeGitHub speaks to the Actions runner. No output holds endpoint text, so none needs a delimiter.
func writeGitHub(log io.Writer, r *report.Report, tolerated bool) error {
	return errors.Join(
		reporters.Annotations(log, r),
		appendTo(os.Getenv("GITHUB_STEP_SUMMARY"), func(w io.Writer) error { return formatNamed("markdown").Write(w, r) }),
		appendTo(os.Getenv("GITHUB_OUTPUT"), func(w io.Writer) error {
			outputs := fmt.Sprintf("sarif-uploadable=%t\n", reporters.SafeToUpload(r))
			if tolerated {
				outputs += "outage-allowed=true\n"
			}
			_, err := io.WriteString(w, outputs)
			return err
		}),
	)
}

func appendTo(path string, write func(io.Writer) error) error {
	if path == "" {
		return nil
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
	if err != nil {
		return err
	}
	return errors.Join(write(file), file.Close())
}
