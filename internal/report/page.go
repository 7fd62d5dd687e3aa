package report

import (
	_ "embed"
	"html/template"
	"io"
	"time"

	"github.com/ambit/ambit/internal/safetext"
	"github.com/ambit/ambit/internal/webpage"
)

var (
	//go:embed report.html
	body string
	//go:embed report.js
	script string
)

// timeline is the calls as the page's script reads them. Texts repeat, so a row
// is an entry number, a time in milliseconds, and then places in Texts.
type timeline struct {
	Texts   []string    `json:"texts"`
	Rows    [][10]int64 `json:"rows"`
	Heatmap Heatmap     `json:"heatmap"`
}

// WriteHTML writes the report as one page that loads nothing else.
func (r *Report) WriteHTML(w io.Writer) error {
	data, places := timeline{Heatmap: r.Heatmap}, map[string]int64{}
	for _, call := range r.Timeline {
		row := [10]int64{call.Entry, call.At.UnixMilli()}
		for i, text := range [...]string{call.Decision, call.Tool, call.Arguments, call.Why, call.Outcome, call.Excerpt, call.Session, call.ApprovedBy} {
			place, ok := places[text]
			if !ok {
				place, data.Texts = int64(len(data.Texts)), append(data.Texts, text)
				places[text] = place
			}
			row[i+2] = place
		}
		data.Rows = append(data.Rows, row)
	}
	return webpage.Page{Title: "Ambit report", Body: body, View: r, Script: script, Data: data, Funcs: template.FuncMap{
		"text":  safetext.Line,
		"short": safetext.Shorten,
		"when":  func(t time.Time) string { return t.UTC().Format(time.DateTime) },
	}}.Write(w)
}
