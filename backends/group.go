package backends

// Group cuts a list of files into runs of limited size, for workers to take
// one at a time. A file is never cut, and the same list always gives the same runs.
func Group(files []Entry) (groups [][]Entry) {
	const mostFiles = 500 // so that a run can be described in one message
	var total, size int64
	for _, file := range files {
		total += file.Size
	}
	room, first := GroupSize(total), 0
	for i, file := range files {
		if size += file.Size; i+1 == len(files) || i+1-first == mostFiles || size+files[i+1].Size > room {
			groups, first, size = append(groups, files[first:i+1]), i+1, 0
		}
	}
	return groups
}

// FewestGroups lets even a small job keep some workers busy.
const FewestGroups = 32

// GroupSize is the most bytes in a run of several files, out of total.
func GroupSize(total int64) int64 { return min(total/FewestGroups, 256<<20) }

// GroupsAtOnce is how many runs a job offers to its workers at a time.
const GroupsAtOnce = 256
