package nodes

import (
	"cmp"
	"fmt"
	"net"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/minikafka/minikafka/config"
)

const (
	maxVoters = 3
	loopback  = "127.0.0.1"
)

// deriveConfigs makes one configuration for each node. Ids and client ports count up from those of the base.
// The voters take free ports on loopback, as only this process needs to find them.
func deriveConfigs(base *config.Static, nodes []*node) ([]*config.Static, error) {
	if len(nodes) == 1 {
		return []*config.Static{base}, nil
	}
	settings := base.Broker()
	if !settings.IsBroker || !settings.IsController || len(settings.Voters) > 1 {
		return nil, fmt.Errorf("%d brokers in one process need a configuration that is a cluster by itself, but this one "+
			"is for one node of several; remove process.roles and controller.quorum.voters, or start one process per node",
			len(nodes))
	}
	controller := controllerListener(settings)
	var voters []string
	var voterPorts []int
	for _, n := range nodes[:min(len(nodes), maxVoters)] {
		port, err := n.voterTap.Reserve(loopback)
		if err != nil {
			return nil, err
		}
		voters, voterPorts = append(voters, fmt.Sprintf("%d@%s:%d", n.id, loopback, port)), append(voterPorts, port)
	}
	configs := make([]*config.Static, len(nodes))
	for i, n := range nodes {
		listeners, roles := shiftedListeners(settings.Listeners, i, len(nodes)), "broker"
		if i < len(voterPorts) {
			controller.Port = voterPorts[i]
			listeners, roles = append(listeners, controller), "broker,controller"
		}
		values := base.ListenerValues(listeners)
		const protocols = "listener.security.protocol.map" // A node that is no voter must know the voters' protocol too.
		values[protocols] = base.ListenerValues(append(listeners, controller))[protocols]
		values["controller.listener.names"], values["controller.quorum.voters"] = controller.Name, strings.Join(voters, ",")
		values["process.roles"], values["node.id"] = roles, strconv.Itoa(int(n.id))
		if settings.IsSet("broker.id") {
			values["broker.id"] = values["node.id"]
		}
		values["log.dirs"] = strings.Join(nodeDirs(n.id, settings.LogDirs...), ",")
		if settings.IsSet("metadata.log.dir") { // Otherwise each node finds its Raft log in any of its folders.
			values["metadata.log.dir"] = nodeDirs(n.id, settings.MetadataLogDir)[0]
		}
		var err error
		if configs[i], err = base.With("--brokers", values); err != nil {
			return nil, err
		}
	}
	return configs, nil
}

// controllerListener is as well protected as the traffic between brokers, unless the configuration has its own.
func controllerListener(settings *config.Broker) config.Listener {
	like, found := settings.Listener(settings.ControllerListener)
	if !found {
		like, _ = settings.Listener(settings.InterBrokerListener)
	}
	return config.Listener{
		Name: cmp.Or(settings.ControllerListener, "CONTROLLER"), Protocol: like.Protocol, Controller: true,
		Host: loopback, AdvertisedHost: loopback,
	}
}

// shiftedListeners are the client listeners of the node at an index. A listener whose run of ports would overlap that
// of an earlier one takes free ports instead.
func shiftedListeners(base []config.Listener, index, count int) []config.Listener {
	var shifted []config.Listener
	for _, l := range base {
		if l.Controller {
			continue
		}
		overlaps := slices.ContainsFunc(shifted, func(earlier config.Listener) bool {
			return earlier.Port != 0 && max(earlier.Port-index-l.Port, l.Port-earlier.Port+index) < count
		})
		if overlaps || l.Port == 0 {
			l.Port, l.AdvertisedPort = 0, 0
		} else {
			l.Port += index
			if l.AdvertisedPort != 0 {
				l.AdvertisedPort += index
			}
		}
		shifted = append(shifted, l)
	}
	return shifted
}

func nodeDirs(id int32, parents ...string) []string {
	dirs := make([]string, len(parents))
	for i, parent := range parents {
		dirs[i] = filepath.Join(parent, fmt.Sprint("node-", id))
	}
	return dirs
}

// Addrs are the bootstrap addresses, in the order of the node ids. They stay the same when a node is stopped.
func (s *Set) Addrs() []string {
	var addrs []string
	for _, n := range s.nodes {
		l := n.clientListener()
		if l.Host == "" || net.ParseIP(l.Host).IsUnspecified() {
			l.Host = "localhost"
		}
		addrs = append(addrs, net.JoinHostPort(l.Host, strconv.Itoa(l.Port)))
	}
	return addrs
}

// Settings are those of the first node, before it is made one of several.
func (s *Set) Settings() *config.Broker { return s.options.Config.Broker() }

// CheckNoClash refuses an address, which a flag has given to another listener of this process, if a broker is to have
// it too. Left to the bind, that would look like the doing of another program.
func (s *Set) CheckNoClash(flag, addr string) error {
	host, port, _ := net.SplitHostPort(addr) // An empty address is that of a listener that is off.
	settings, brokers := s.Settings(), s.options.Brokers
	for i := range brokers {
		for _, l := range shiftedListeners(settings.Listeners, i, brokers) {
			if strconv.Itoa(l.Port) == port && mayShareAddress(host, l.Host) {
				return fmt.Errorf("%s and broker %d would both take port %s, as the ports of %d brokers count up from %d; "+
					"choose another with %[1]s or --port", flag, settings.NodeID+int32(i), port, brokers, l.Port-i)
			}
		}
	}
	return nil
}

func mayShareAddress(a, b string) bool {
	everywhere := func(host string) bool { return host == "" || net.ParseIP(host).IsUnspecified() }
	local := func(host string) bool { return host == "localhost" || host == loopback || host == "::1" }
	return a == b || everywhere(a) || everywhere(b) || local(a) && local(b) && (a == "localhost" || b == "localhost")
}
