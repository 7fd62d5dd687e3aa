package authority

import (
	"maps"
	"slices"
	"strings"

	"github.com/ambit/ambit/internal/strictjson"
)

// legacyHashed is a document whose unset members Agent Authority's reference
// implementation hashes as "name":undefined, although its JSON leaves them out.
type legacyHashed interface {
	optionalMembers() []string // dotted paths
}

// legacyForm rebuilds the bytes that the reference hashed for a canonical document.
func legacyForm(canonical []byte, optional []string) ([]byte, error) {
	document, err := strictjson.Parse(canonical)
	if err != nil {
		return nil, err
	}
	return []byte(withUndefined(document, optional)), nil
}

func withUndefined(object strictjson.Value, optional []string) string {
	if object.Kind() != strictjson.Object || len(optional) == 0 {
		return object.Raw()
	}
	members, below := map[string]string{}, map[string][]string{}
	for _, path := range optional {
		if name, rest, nested := strings.Cut(path, "."); nested {
			below[name] = append(below[name], rest)
		} else {
			members[name] = "undefined"
		}
	}
	for name, value := range object.Members() {
		members[name] = withUndefined(value, below[name])
	}
	// These objects have fixed ASCII names, which need no escapes and sort bytewise.
	names := slices.Sorted(maps.Keys(members))
	for i, name := range names {
		if strings.ContainsAny(name, `"\`) {
			return object.Raw()
		}
		names[i] = `"` + name + `":` + members[name]
	}
	return "{" + strings.Join(names, ",") + "}"
}
