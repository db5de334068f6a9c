package httpapi

import (
	"context"
	"net/http"

	"github.com/minikafka/minikafka/api"
)

// Topics lists and changes topics.
type Topics interface {
	Topics() []api.Topic
	Topic(name string) (api.Topic, error)
	CreateTopic(ctx context.Context, t api.Topic) error
	AlterTopic(ctx context.Context, name string, change api.TopicChange) error
	DeleteTopic(ctx context.Context, name string) error
}

type topicsBody struct {
	Topics []api.Topic `json:"topics"`
}

func (a *API) topicRoutes() []Route {
	return []Route{
		{"GET /v1/topics", Reply(func(*http.Request) (topicsBody, error) { return topicsBody{a.Topics.Topics()}, nil })},
		{"POST /v1/topics", Exchange(func(r *http.Request, t api.Topic) (api.Topic, error) {
			if err := a.Topics.CreateTopic(r.Context(), t); err != nil {
				return api.Topic{}, err
			}
			return a.Topics.Topic(t.Name)
		})},
		{"PATCH /v1/topics/{topic}", Exchange(func(r *http.Request, change api.TopicChange) (api.Topic, error) {
			if err := a.Topics.AlterTopic(r.Context(), r.PathValue("topic"), change); err != nil {
				return api.Topic{}, err
			}
			return a.Topics.Topic(r.PathValue("topic"))
		})},
		{"DELETE /v1/topics/{topic}", Reply(func(r *http.Request) (none, error) {
			return none{}, a.Topics.DeleteTopic(r.Context(), r.PathValue("topic"))
		})},
	}
}
