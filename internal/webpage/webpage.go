// Package webpage assembles the self-contained pages that Ambit writes. They
// share a style sheet and a heatmap, and may load nothing from anywhere.
package webpage

import (
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"html/template"
	"io"
)

var (
	//go:embed page.html
	frame string
	//go:embed style.css
	style string
	//go:embed shared.js
	sharedScript string
)

// start is how every page begins.
const start = "<!doctype html>\n<html lang=\"en\" data-generator=\"ambit\">"

// Page is one page. Body and Script are our own; all else is escaped.
type Page struct {
	Title  string
	Body   string // an html/template, executed on View
	Funcs  template.FuncMap
	View   any
	Script string // runs with Data as the constant "data"
	Data   any
}

// Write writes the page.
func (p Page) Write(w io.Writer) error {
	data, err := json.Marshal(p.Data, jsontext.EscapeForHTML(true), jsontext.AllowInvalidUTF8(true))
	if err != nil {
		return err
	}
	page, err := template.New("page").Funcs(p.Funcs).Parse(start + frame + `{{define "body"}}` + p.Body + `{{end}}`)
	if err != nil {
		return err
	}
	script := sharedScript + p.Script
	digest := sha256.Sum256([]byte(script))
	return page.Execute(w, struct {
		Page
		Style        template.CSS
		JSON, Code   template.JS
		ScriptDigest string
	}{p, template.CSS(style), template.JS(data), template.JS(script), base64.StdEncoding.EncodeToString(digest[:])})
}
