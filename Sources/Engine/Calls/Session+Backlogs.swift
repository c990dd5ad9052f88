import Configuration

/// What the stream graph needs in order to keep backlogs for slow steps.
extension Session {
  var scheduler: any Scheduler { events.scheduler }

  func owns(feed: String, each: JSON?) -> Bool {
    share.owns(feed: feed, each: each.map(FeedDefinition.Each.init).digest)
  }
}
