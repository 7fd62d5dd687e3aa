package shell

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

const (
	longestValue = 4096 // of a variable that is followed
	mostBraces   = 64   // in one word
)

// expand does what the shell does to a word, as far as that can be told.
func (r *reader) expand(word *syntax.Word) []Word {
	if word == nil || !r.spend(1) {
		return nil
	}
	braces := 0
	for _, part := range word.Parts {
		if literal, ok := part.(*syntax.Lit); ok {
			braces += strings.Count(literal.Value, "{")
		}
	}
	r.TooBig = r.TooBig || braces > mostBraces
	split := &syntax.Word{Parts: slices.Clone(word.Parts)}
	if braces == 0 || r.TooBig || !syntax.SplitBraces(split) {
		return r.fields(word.Parts)
	}
	var words []Word
	for choice, err := range expand.BracesSeq(nil, split) {
		if r.TooBig = r.TooBig || err != nil; !r.spend(1) {
			return nil
		}
		words = append(words, r.fields(choice.Parts)...)
	}
	if len(words) > 1 {
		words[0].Dynamic = true // a POSIX shell leaves braces alone
	}
	return words
}

type builder struct {
	Word
	text, glob strings.Builder
	isGlob     bool
	splits     bool
}

func (r *reader) fields(parts []syntax.WordPart) []Word {
	var b builder
	r.build(&b, parts, false)
	if b.Text = b.text.String(); b.isGlob {
		b.Glob, b.Dynamic = b.glob.String(), true
	}
	r.bytes += len(b.Text) / 2
	if !b.splits {
		return []Word{b.Word}
	}
	words := literals(strings.Fields(b.Text))
	for i := range words {
		if words[i].Dynamic, words[i].Loose = true, b.Loose; strings.ContainsAny(words[i].Text, "*?[") {
			words[i].Glob = words[i].Text
		}
	}
	if !r.spend(len(words)) || len(words) == 0 {
		return []Word{{Dynamic: true}}
	}
	return words
}

func (r *reader) quoted(parts []syntax.WordPart) string {
	var b builder
	r.build(&b, parts, true)
	return b.text.String()
}

func (r *reader) build(b *builder, parts []syntax.WordPart, inQuotes bool) {
	for _, part := range parts {
		if !r.spend(0) {
			return
		}
		switch part := part.(type) {
		case *syntax.Lit:
			b.unescape(part.Value, inQuotes)
		case *syntax.SglQuoted:
			text := part.Value
			if part.Dollar {
				text, _, _ = expand.Format(nil, text, nil) // with no arguments it only reads escapes
				text, _, _ = strings.Cut(text, "\x00")
				b.Dynamic = b.Dynamic || strings.Contains(part.Value, `\c`)
				if strings.Contains(part.Value, `\'`) {
					r.doubt("it has quotes that shells read differently")
				}
			}
			b.literal(text)
		case *syntax.DblQuoted:
			r.build(b, part.Parts, true)
		default:
			r.substitute(b, part, inQuotes)
		}
	}
}

func (r *reader) substitute(b *builder, part syntax.WordPart, inQuotes bool) {
	b.Dynamic = true
	if text, known := r.valueOf(part); known {
		r.bytes += len(text)
		b.splits = b.splits || !inQuotes && strings.ContainsAny(text, " \t\n*?[")
		b.literal(text)
		return
	}
	// Unquoted, its value may be split into more words, any of them an option.
	_, isPattern := part.(*syntax.ExtGlob)
	b.Loose = b.Loose || !isPattern && (b.text.Len() == 0 || !inQuotes)
	b.isGlob = true
	b.text.WriteByte('*')
	b.glob.WriteByte('*')
}

func (r *reader) valueOf(part syntax.WordPart) (text string, known bool) {
	switch part := part.(type) {
	case *syntax.ProcSubst:
		return "/dev/fd/63", true
	case *syntax.CmdSubst:
		if len(part.Stmts) == 1 {
			call, ok := part.Stmts[0].Cmd.(*syntax.CallExpr)
			if text, known = catOfDocument(part.Stmts[0]); known {
				return text, true
			}
			return ".", ok && len(call.Args) == 1 && call.Args[0].Lit() == "pwd"
		}
	case *syntax.ParamExp:
		if part.Param == nil || part.Exp != nil || part.Repl != nil || part.Slice != nil || part.Index != nil || part.Length || part.Excl {
			return "", false
		}
		if text, known = r.variables[part.Param.Value]; known {
			return text, true
		}
		switch part.Param.Value {
		case "HOME":
			return "~", true
		case "PWD":
			return ".", true
		case "IFS":
			return " ", true
		case "AMBIT_HOME":
			return AmbitHome, true
		}
	}
	return "", false
}

// catOfDocument reads cat <<'EOF', the usual way to give a message of several lines.
func catOfDocument(s *syntax.Stmt) (text string, known bool) {
	call, ok := s.Cmd.(*syntax.CallExpr)
	if !ok || len(call.Args) != 1 || call.Args[0].Lit() != "cat" || len(s.Redirs) != 1 {
		return "", false
	}
	document := s.Redirs[0]
	if document.Op != syntax.Hdoc || document.N != nil || document.Hdoc == nil {
		return "", false
	}
	text = strings.TrimRight(document.Hdoc.Lit(), "\n")
	return text, text != "" && !strings.Contains(text, `\`)
}

// AmbitHome stands in a word for the variable of that name.
const AmbitHome = "$AMBIT_HOME"

func (b *builder) literal(text string) {
	b.text.WriteString(text)
	for i := range len(text) {
		if c := text[i]; c == '*' || c == '?' || c == '[' || c == '\\' {
			b.glob.WriteByte('\\')
		}
		b.glob.WriteByte(text[i])
	}
}

func (b *builder) unescape(text string, inQuotes bool) {
	for i := 0; i < len(text); i++ {
		c := text[i]
		switch {
		case c == '\\' && i+1 < len(text) && (!inQuotes || strings.IndexByte("$`\"\\", text[i+1]) >= 0):
			i++
			b.literal(text[i : i+1])
		case !inQuotes && (c == '*' || c == '?' || c == '[' && text != "["):
			b.isGlob = true
			b.text.WriteByte(c)
			b.glob.WriteByte(c)
		default:
			b.literal(text[i : i+1])
		}
	}
}
