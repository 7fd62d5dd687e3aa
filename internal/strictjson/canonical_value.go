package strictjson

// ParseCanonical returns the RFC 8785 form of data and a view of it, in one
// pass. The view shares the bytes, so nothing may change them.
func ParseCanonical(data []byte) ([]byte, Value, error) {
	canonical, err := Canonical(data)
	if err != nil {
		return nil, Value{}, err
	}
	return canonical, Value{raw: view(canonical)}, nil
}

// MemberOf returns the text of a member of an object that is known to be valid and compact.
func MemberOf(object []byte, name string) []byte {
	member := Value{raw: view(object)}.Get(name)
	return object[member.offset:][:len(member.raw):len(member.raw)]
}

// CheckLimits reports only whether data is past the stated size or depth. It is
// for a writer, which knows that its JSON is otherwise valid.
func CheckLimits(data []byte) error { return checkLimits(data) }
