package literal

import "strconv"

// Excerpt quotes the start of a user's text for a message, so that it is short and stays text.
func Excerpt(text []byte) string {
	const limit = 60
	if len(text) > limit {
		return strconv.Quote(string(text[:limit])) + "…"
	}
	return strconv.Quote(string(text))
}
