package repartition

import (
	"reflect"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"tidecast/window"
)

// mergeAll merges partitions of times in seconds, read a few records at a time.
func mergeAll(partitions [][]int64, settled []int64, pageSize func() int) (merged []int64) {
	ends := make([]int64, len(partitions))
	for p := range partitions {
		ends[p] = int64(len(partitions[p]))
	}
	if settled == nil {
		settled = ends
	}
	merger := NewMerger(make([]int64, len(partitions)), func(p int, offset int64) (items []Item, next int64, err error) {
		for next = offset; next < min(ends[p], offset+int64(pageSize())); next++ {
			items = append(items, Item{Offset: next, Readings: []window.Reading{{Time: time.Unix(partitions[p][next], 0)}}})
		}
		return items, next, nil
	})
	for _, item, _ := merger.Next(settled, ends); item != nil; _, item, _ = merger.Next(settled, ends) {
		merged = append(merged, item.Readings[0].Time.Unix())
	}
	return merged
}

func TestHoweverItIsSpreadAndReadTheMergeIsInTimeOrder(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		times := slices.Sorted(slices.Values(rapid.SliceOf(rapid.Int64Range(0, 50)).Draw(t, "times")))
		partitions := make([][]int64, rapid.IntRange(1, 5).Draw(t, "partitions"))
		for _, at := range times {
			p := rapid.IntRange(0, len(partitions)-1).Draw(t, "partition")
			partitions[p] = append(partitions[p], at)
		}
		if merged := mergeAll(partitions, nil, func() int { return rapid.IntRange(1, 9).Draw(t, "page") }); !slices.Equal(merged, times) {
			t.Fatalf("merged %v", merged)
		}
	})
}

func TestAWrongClockDoesNotHoldBackItsPartition(t *testing.T) {
	merged := mergeAll([][]int64{{10, 9999, 30, 30, 30, 30, 50, 70}, {20, -5, 40, 60, 80}}, nil, func() int { return 2 })
	merged = slices.DeleteFunc(merged, func(at int64) bool { return at == 9999 || at == -5 })
	if len(merged) != 11 || !slices.IsSorted(merged) {
		t.Errorf("merged %v", merged)
	}
}

func TestARecordThatWasOvertakenGoesFirstAndNewOnesWait(t *testing.T) {
	merged := mergeAll([][]int64{{20, 40}, {10, 30}}, []int64{1, 0}, func() int { return 9 })
	if !slices.Equal(merged, []int64{10, 20}) {
		t.Errorf("merged %v", merged)
	}
}

func TestSeenGoesByPlaceAlone(t *testing.T) {
	seen := Seen{}
	var admitted []bool
	for _, place := range []Place{{0, 0, 0}, {0, 0, 1}, {1, 0, 0}, {0, 0, 1}, {0, 5, 0}, {0, 0, 2}, {1, 1, 0}} {
		admitted = append(admitted, seen.Admit(place))
	}
	if !slices.Equal(admitted, []bool{true, true, true, false, true, false, true}) {
		t.Errorf("admitted %v", admitted)
	}
}

var example = window.Reading{
	Series: "meter-7", Time: time.Unix(-11_000_000_000, 5).UTC(), Repeat: time.Hour, Value: -0.1, Counter: true,
	Covariates: []window.Covariate{{Value: 3}, {Value: 4, Ahead: []float64{5, 6}}},
}

func TestARecordComesBackAsItWent(t *testing.T) {
	place, reading, err := Parse([]byte(example.Series), Append(nil, Place{3, 1 << 40, 7}, &example))
	if err != nil || place != (Place{3, 1 << 40, 7}) || !reflect.DeepEqual(reading, example) {
		t.Errorf("got %v, %+v, %v", place, reading, err)
	}
}

func FuzzParse(f *testing.F) {
	f.Add(Append(nil, Place{}, &example))
	f.Fuzz(func(t *testing.T, value []byte) {
		if place, reading, err := Parse(nil, value); err == nil {
			if again, _, err := Parse(nil, Append(nil, place, &reading)); err != nil || again != place {
				t.Errorf("%v came back as %v, %v", place, again, err)
			}
		}
	})
}
