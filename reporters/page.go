package reporters

import (
	"bufio"
	"embed"
	"fmt"
	"html/template"
	"io"
	"maps"
)

//go:embed page
var pageFiles embed.FS

// renderPage executes the template page/name, which may use funcs and all that
// pages share: the templates "head" (given a title) and "plot" (given a *plot),
// and the functions plain, tone and count.
func renderPage(w io.Writer, name string, funcs template.FuncMap, data any) error {
	all := template.FuncMap{
		"plain": func(text any) string { return Plain(fmt.Sprint(text)) },
		"tone":  func(word any) tone { return toneOf(fmt.Sprint(word)) },
		"count": count,
	}
	maps.Copy(all, funcs)
	page, err := template.New(name).Funcs(all).ParseFS(pageFiles, "page/"+name, "page/shared.html", "page/style.css")
	if err != nil {
		return err
	}
	out := bufio.NewWriter(w)
	if err := page.Execute(out, data); err != nil {
		return err
	}
	return out.Flush()
}
