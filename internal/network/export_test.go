package network

var Answers = answers
