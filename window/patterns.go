package window

import (
	"regexp"
	"strings"
)

// AnyOf matches the series' names that any of the patterns matches whole. It is nil for no patterns.
// Only * is special, since the names of labelled series are full of braces, dots and slashes.
func AnyOf(patterns []string) (*regexp.Regexp, error) {
	if len(patterns) == 0 {
		return nil, nil
	}
	quoted := make([]string, len(patterns))
	for i, pattern := range patterns {
		quoted[i] = strings.ReplaceAll(regexp.QuoteMeta(pattern), `\*`, ".*")
	}
	return regexp.Compile("(?s)^(?:" + strings.Join(quoted, "|") + ")$")
}
