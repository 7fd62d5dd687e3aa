package mcpguard

import (
	"slices"
	"strings"
	"unicode"

	"github.com/ambit/ambit/authority"
	"github.com/ambit/ambit/internal/mcpwire"
	"github.com/ambit/ambit/internal/strictjson"
)

// The words by which a draft tells reads from the rest.
const (
	readingVerbs = "read get list search find describe show view stat count lookup inspect"

	changingVerbs = `add append apply approve archive assign book buy cancel charge checkout clean clear click close commit copy create
		del delete deploy destroy disable drop edit enable erase eval evaluate exec execute forward grant import insert install invite invoke kill
		launch mark merge mkdir modify move mv overwrite patch pay post publish purge push put refund remove rename replace reply reset restart restore
		revert revoke rm rotate run save schedule send set share shell spawn start stop submit sync terminate toggle transfer trigger truncate
		unlink update upload upsert wipe write and then or`

	// A read of these hands out secrets, or reaches wherever the agent points it.
	sensitiveNouns = "env environment secret secrets password passwords credential credentials token tokens keys cookies fetch download http url sql query"

	openArguments = "url urls uri uris href link endpoint host hostname command commands cmd args argv script code sql statement expression output out dest destination"
	pathWords     = "path paths filepath pathname file files filename filenames dir dirs directory directories folder folders root cwd source src target"
)

func onlyReads(name string, tool strictjson.Value) bool {
	hints, parts := tool.Get("annotations"), words(name)
	readOnly := hints.Get("readOnlyHint").Kind()
	switch {
	case tool.Kind() != strictjson.Object, readOnly == strictjson.False:
		return false
	case hints.Get("destructiveHint").Kind() == strictjson.True, hints.Get("openWorldHint").Kind() == strictjson.True:
		return false
	case anyAmong(parts, changingVerbs), anyAmong(parts, sensitiveNouns):
		return false
	}
	description := words(tool.Get("description").Text())
	if len(description) > 0 && (isAmong(description[0], changingVerbs) || isAmong(strings.TrimSuffix(description[0], "s"), changingVerbs)) {
		return false
	}
	return readOnly == strictjson.True || len(parts) > 0 && isAmong(parts[0], readingVerbs)
}

// readConditions names each argument of a read. It fails for a tool with an
// argument that cannot be held in.
func readConditions(schema strictjson.Value, folders []string) (where map[string]authority.Condition, ok bool) {
	var required []string
	for name := range schema.Get("required").Items() {
		required = append(required, name.Text())
	}
	where = map[string]authority.Condition{}
	for name, property := range schema.Get("properties").Members() {
		parts := words(name)
		switch {
		case len(parts) == 0 || strings.ContainsAny(name, ".*") || anyAmong(parts, openArguments) || hidesTargets(property):
			return nil, false
		case !isPath(parts, property):
			where[name] = authority.Condition{}
		case len(folders) == 0:
			return nil, false
		default:
			where[name] = authority.Condition{Under: folders, Optional: !slices.Contains(required, name)}
		}
	}
	return where, mcpwire.CheckNames(schema.Get("properties")) == nil
}

// isPath goes by an argument's name, or by how its description opens, as in "Absolute path of...".
func isPath(name []string, property strictjson.Value) bool {
	if isAmong(property.Get("type").Text(), "boolean integer number") || isSet(property.Get("enum")) {
		return false
	}
	description := words(property.Get("description").Text())
	return isAmong(name[len(name)-1], pathWords) || strings.HasSuffix(strings.Join(name, ""), "filename") ||
		anyAmong(description[:min(len(description), 4)], "path paths directory folder") && !anyAmong(name, "pattern patterns glob query id")
}

// hidesTargets reports whether a schema has a URI, or nests an object, which
// might hold a path.
func hidesTargets(property strictjson.Value) bool {
	for _, mark := range []string{`"properties"`, `"$ref"`, `"object"`, `"format":"uri`} {
		if strings.Contains(property.Raw(), mark) {
			return true
		}
	}
	return false
}

// words splits a name or a sentence, in lower case, whatever its style: readFile, read_file.
func words(text string) []string {
	var spaced strings.Builder
	previous := ' '
	for _, r := range text {
		if unicode.IsUpper(r) && unicode.IsLower(previous) {
			spaced.WriteByte(' ')
		}
		spaced.WriteRune(unicode.ToLower(r))
		previous = r
	}
	return strings.FieldsFunc(spaced.String(), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

func isAmong(word, list string) bool { return slices.Contains(strings.Fields(list), word) }

func anyAmong(words []string, list string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return isAmong(word, list) })
}
