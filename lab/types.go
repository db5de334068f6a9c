package lab

import "github.com/minikafka/minikafka/api"

// The types of the verbs and reports. Package [api] documents their fields.
//
//nolint:revive // An alias needs no comment of its own.
type (
	Audit              = api.Audit
	AuditOptions       = api.AuditOptions
	Bytes              = api.Bytes
	Cause              = api.Cause
	Chaos              = api.Chaos
	ChaosFault         = api.ChaosFault
	ChaosOptions       = api.ChaosOptions
	Client             = api.Client
	ClientError        = api.ClientError
	ClientList         = api.ClientList
	Condition          = api.Condition
	ConfigReport       = api.ConfigReport
	ConfigValue        = api.ConfigValue
	Deliveries         = api.Deliveries
	Departure          = api.Departure
	DiskReport         = api.DiskReport
	Duration           = api.Duration
	Effect             = api.Effect
	Event              = api.Event
	ExplainOptions     = api.ExplainOptions
	Explanation        = api.Explanation
	Fault              = api.Fault
	Finding            = api.Finding
	Group              = api.Group
	GroupExplanation   = api.GroupExplanation
	GroupList          = api.GroupList
	GroupMember        = api.GroupMember
	GroupPartition     = api.GroupPartition
	GroupReset         = api.GroupReset
	Header             = api.Header
	Loss               = api.Loss
	Match              = api.Match
	NodeConfig         = api.NodeConfig
	NodeDisk           = api.NodeDisk
	NodeStatus         = api.NodeStatus
	PartitionDisk      = api.PartitionDisk
	PartitionStatus    = api.PartitionStatus
	ProduceOptions     = api.ProduceOptions
	Reason             = api.Reason
	ReasonCode         = api.ReasonCode
	Rebalance          = api.Rebalance
	Record             = api.Record
	RecordLock         = api.RecordLock
	Remarks            = api.Remarks
	ReplicaDisk        = api.ReplicaDisk
	ReplicaExplanation = api.ReplicaExplanation
	Request            = api.Request
	RequestPartition   = api.RequestPartition
	ResetOptions       = api.ResetOptions
	Schema             = api.Schema
	SchemaDeletion     = api.SchemaDeletion
	SchemaReference    = api.SchemaReference
	SchemaSource       = api.SchemaSource
	SchemaVerdict      = api.SchemaVerdict
	Segment            = api.Segment
	Selection          = api.Selection
	SetAsideFolder     = api.SetAsideFolder
	Setting            = api.Setting
	State              = api.State
	Status             = api.Status
	Subject            = api.Subject
	Topic              = api.Topic
	TopicChange        = api.TopicChange
	TopicDescription   = api.TopicDescription
	TopicDisk          = api.TopicDisk
	TopicPartition     = api.TopicPartition
	Trace              = api.Trace
	TraceFilter        = api.TraceFilter
	Troubles           = api.Troubles
	Volume             = api.Volume
	Warning            = api.Warning
	Written            = api.Written
)

// The values that their fields take.
const (
	DropRequest                = api.DropRequest
	DropResponse               = api.DropResponse
	ShareGroup                 = api.ShareGroup
	StreamsGroup               = api.StreamsGroup
	ReasonNoSuchGroup          = api.ReasonNoSuchGroup
	ReasonNoMembers            = api.ReasonNoMembers
	ReasonJoinRefused          = api.ReasonJoinRefused
	ReasonUnknownTopic         = api.ReasonUnknownTopic
	ReasonStartedAtLatest      = api.ReasonStartedAtLatest
	ReasonOpenTransaction      = api.ReasonOpenTransaction
	ReasonWaitingForMember     = api.ReasonWaitingForMember
	ReasonIdleMember           = api.ReasonIdleMember
	ReasonNotFetching          = api.ReasonNotFetching
	ReasonNotCommitting        = api.ReasonNotCommitting
	ReasonOutOfRange           = api.ReasonOutOfRange
	ReasonPartitionUnavailable = api.ReasonPartitionUnavailable
	ReasonDenied               = api.ReasonDenied
	ReasonFrequentRebalances   = api.ReasonFrequentRebalances
	ReasonRecordsLocked        = api.ReasonRecordsLocked
	ReasonOutOfDeliveries      = api.ReasonOutOfDeliveries
	ReasonNotReady             = api.ReasonNotReady
	ReasonCaughtUp             = api.ReasonCaughtUp
	ReasonUnreachableAddress   = api.ReasonUnreachableAddress
	ReasonWrongProtocol        = api.ReasonWrongProtocol
	ReasonTLSFailed            = api.ReasonTLSFailed
	ReasonLoginFailed          = api.ReasonLoginFailed
	Running                    = api.Running
	Stopped                    = api.Stopped
	Starting                   = api.Starting
	Paused                     = api.Paused
	Isolated                   = api.Isolated
	Lagging                    = api.Lagging
	Silent                     = api.Silent
	Unknown                    = api.Unknown
)
