package capacity

import (
	"cmp"
	"slices"

	"github.com/minikafka/minikafka/api"
)

const (
	horizonDays = 365
	// sameFreeBytes is how much the free space of one filesystem may differ between the answers of two nodes.
	sameFreeBytes = 64 << 20
)

// space is a filesystem, or a node's own limit, with the replicas that grow into it.
type space struct {
	freeBytes  int64
	growing    []growth
	incomplete bool
}

// growth is a replica that gains perDay bytes until it levels off after some days, which may be infinite.
type growth struct{ perDay, days float64 }

// add takes a replica that only compaction bounds, or whose limits are unknown, to grow for ever.
func (s *space) add(r Replica) {
	s.incomplete = s.incomplete || r.History == nil || r.Limits == nil
	if r.History == nil || r.History.BytesPerDay == 0 {
		return
	}
	if room := r.level() - float64(r.SizeBytes); room > 0 {
		s.growing = append(s.growing, growth{r.History.BytesPerDay, room / r.History.BytesPerDay})
	}
}

// forecast goes forward in time, and drops the rate of each replica as it levels off.
func (s *space) forecast() *api.Forecast {
	slices.SortFunc(s.growing, func(a, b growth) int { return cmp.Compare(a.days, b.days) })
	var perDay, passed float64
	for _, g := range s.growing {
		perDay += g.perDay
	}
	f := &api.Forecast{GrowthPerDayBytes: int64(perDay), FullInMs: -1, Incomplete: s.incomplete}
	free := float64(s.freeBytes)
	if free <= 0 {
		f.FullInMs = 0
		return f
	}
	for _, g := range s.growing {
		until := min(g.days, horizonDays)
		gained := perDay * (until - passed)
		if gained >= free {
			f.FullInMs = int64((passed + free/perDay) * float64(day.Milliseconds()))
			break
		}
		free, passed, perDay = free-gained, until, perDay-g.perDay
	}
	return f
}

type folder struct {
	node int32
	path string
}

// filesystems finds the space of each folder. No node names its filesystem, so folders count as on the same one if they
// are on one host, and tell the same size and nearly the same free space.
func filesystems(nodes []Node) map[folder]*space {
	type kind struct {
		host       string
		totalBytes int64
	}
	spaces, alike := map[folder]*space{}, map[kind][]*space{}
	for _, n := range nodes {
		for _, v := range n.Folders {
			if v.TotalBytes <= 0 {
				continue
			}
			k := kind{n.Host, v.TotalBytes}
			i := slices.IndexFunc(alike[k], func(s *space) bool {
				return max(s.freeBytes-v.FreeBytes, v.FreeBytes-s.freeBytes) <= sameFreeBytes
			})
			if i < 0 {
				i, alike[k] = len(alike[k]), append(alike[k], &space{freeBytes: v.FreeBytes})
			}
			spaces[folder{n.Node, v.Path}] = alike[k][i]
		}
	}
	return spaces
}

// forecastNodes returns the nodes, with a forecast for each volume and each limit.
func forecastNodes(nodes []Node, topics []StoredTopic) []api.NodeDisk {
	volumes, limits := filesystems(nodes), map[int32]*space{}
	for _, n := range nodes {
		if n.MaxBytes > 0 {
			limits[n.Node] = &space{freeBytes: n.MaxBytes - n.UsedBytes}
		}
	}
	for _, t := range topics {
		for _, r := range slices.Concat(t.Partitions...) {
			for _, s := range []*space{volumes[folder{r.Node, r.Folder}], limits[r.Node]} {
				if s != nil {
					s.add(r)
				}
			}
		}
	}
	out := make([]api.NodeDisk, len(nodes))
	for i, n := range nodes {
		n.Folders = slices.Clone(n.Folders)
		for j, v := range n.Folders {
			if s := volumes[folder{n.Node, v.Path}]; s != nil {
				n.Folders[j].Forecast = s.forecast()
			}
		}
		if s := limits[n.Node]; s != nil {
			n.Forecast = s.forecast()
		}
		out[i] = n.NodeDisk
	}
	return out
}
