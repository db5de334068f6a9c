package broker

// Listeners and their security follow the settings that are made at run time (KIP-226). New keys and users apply to new
// connections, and open ones go on as they are.

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/config"
	"github.com/minikafka/minikafka/protocol"
	"github.com/minikafka/minikafka/replication"
)

func aboutListeners(key string) bool {
	return strings.HasPrefix(key, "listener") || strings.HasPrefix(key, "ssl.") || strings.HasPrefix(key, "sasl.")
}

// listenerSettings are those of this broker's dynamic settings that bear on its listeners.
func (b *Broker) listenerSettings(view *replication.View) map[string]string {
	settings := maps.Clone(view.BrokerConfigs[strconv.Itoa(int(b.id))])
	maps.DeleteFunc(settings, func(key, _ string) bool { return !aboutListeners(key) })
	return settings
}

func changesListeners(c configResource, edits []configEdit) bool {
	return c.kind == kmsg.ConfigResourceTypeBroker && c.name != "" &&
		slices.ContainsFunc(edits, func(e configEdit) bool { return aboutListeners(e.Name) })
}

// checkListenerEdits refuses edits to current that this broker could not act on. The controller cannot tell, as it has
// neither this broker's files nor its ports.
func (b *Broker) checkListenerEdits(view *replication.View, current map[string]string, edits []configEdit) error {
	var changes []config.Edit
	for _, e := range edits {
		changes = append(changes, config.Edit{Op: config.Op(e.Op), Key: e.Name, Value: *cmp.Or(e.Value, new(""))})
	}
	static, cluster := b.node.options.Config, view.BrokerConfigs[""]
	next, err := config.Apply(config.ScopeBroker, current, changes)
	if err == nil {
		err = static.CheckBroker(cluster, next)
	}
	if err == nil {
		err = b.tryListeners(static.Layers(cluster, next).Broker())
	}
	if err != nil {
		return protocol.Errorf(kerr.InvalidRequest, "%v", err)
	}
	return nil
}

func (b *Broker) tryListeners(settings *config.Broker) error {
	if _, err := newSecurity(settings); err != nil {
		return err
	}
	served := b.node.Listeners()
	for _, l := range settings.Listeners {
		if !slices.ContainsFunc(served, func(old config.Listener) bool { return old.Port == l.Port }) {
			trial := newPorts()
			if err := trial.reserve(b.node.networkOf(l), l); err != nil {
				return err
			}
			trial.release()
		}
	}
	return nil
}

// followListeners acts on a view in which they have changed.
func (b *Broker) followListeners(view *replication.View) {
	if settings := b.listenerSettings(view); !maps.Equal(settings, b.node.listenerSettings) {
		b.node.listenerSettings = settings
		b.reloadListeners()
	}
}

// reloadListeners also runs after an edit that changes no value, which is how a key store is read again in place.
func (b *Broker) reloadListeners() {
	b.reloading.Lock()
	defer b.reloading.Unlock()
	next, err := newSecurity(b.View().Config)
	if err != nil {
		b.logger.Error("the listeners stay as they were, since their dynamic settings do not work: " + err.Error())
		return
	}
	before := b.node.endpoints()
	b.node.security.Store(next)
	if err := b.server.rebind(next.settings.Listeners); err != nil {
		b.logger.Error(err.Error())
	}
	b.logger.Info("reloaded the listeners, with their keys and users")
	if !slices.Equal(before, b.node.endpoints()) {
		b.server.spawn(func() { // The caller may be the one who would apply the controller's answer.
			if err := b.member.Advertise(b.server.ctx, b.node.endpoints()); err != nil && b.server.ctx.Err() == nil {
				b.logger.Error("clients cannot learn of the changed listeners: " + err.Error())
			}
		})
	}
}
