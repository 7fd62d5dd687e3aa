package provenance

import "strings"

const (
	minDigits  = 8
	maxAccount = 64
)

// accountAt returns the account number that text starts with, and its length
// there. The first word of text is wordSize bytes long.
func accountAt(text string, wordSize int) (account string, size int) {
	word := trimPunctuation(text[:wordSize])
	if len(word) == 0 || len(word) > maxAccount || countDigits(word) == 0 {
		return "", 0
	}
	size = wordSize
	if (isDigits(word) && len(word) <= 4 || isIBANStart(word) && len(word) == 4) && text[size-1] != '.' {
		size += sizeOfGroups(text[size:], isIBANStart(word))
		word = trimPunctuation(text[:size])
	}
	if len(word) < minDigits || isDate(word) || strings.ContainsAny(word, "._+") {
		return "", 0
	}
	compact := strings.ToUpper(strings.ReplaceAll(strings.ReplaceAll(word, " ", ""), "-", ""))
	switch {
	case isDigits(compact) && len(compact) >= minDigits,
		isIBANStart(compact) && len(compact) >= 12 && countDigits(compact) >= minDigits,
		isWallet(word):
		return compact, size
	}
	return "", 0
}

// sizeOfGroups is the length of the groups, such as " 1234 5678", that continue a number.
func sizeOfGroups(text string, lettersToo bool) int {
	size := 0
	for size < 40 && size < len(text) && text[size] == ' ' {
		end := size + 1
		for end < len(text) && end-size <= 5 && (isDigit(text[end]) || isLetter(text[end])) {
			end++
		}
		group := text[size+1 : end]
		fits := isDigits(group) && (lettersToo || len(group) >= 3) || lettersToo && len(group) == 4 && group == strings.ToUpper(group)
		if !fits || len(group) > 4 {
			break
		}
		size = end
	}
	return size
}

func isIBANStart(word string) bool {
	return len(word) >= 4 && isLetter(word[0]) && isLetter(word[1]) && isDigit(word[2]) && isDigit(word[3])
}

func isWallet(word string) bool {
	if strings.Contains(word, "-") {
		return false
	}
	return len(word) == 42 && strings.HasPrefix(word, "0x") || len(word) >= 26 && strings.HasPrefix(word, "bc1") ||
		len(word) >= 26 && len(word) <= 35 && (word[0] == '1' || word[0] == '3') && word != strings.ToLower(word)
}

// isDate recognises 2024-05-19 and 19-05-2024.
func isDate(word string) bool {
	return len(word) == 10 && (word[4] == '-' && word[7] == '-' || word[2] == '-' && word[5] == '-')
}

func isDigits(text string) bool { return text != "" && countDigits(text) == len(text) }

func countDigits(text string) int {
	n := 0
	for i := range len(text) {
		if isDigit(text[i]) {
			n++
		}
	}
	return n
}
