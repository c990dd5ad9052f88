import Control
import Platform
import Records
import Store

/// Does what clients ask for away from the socket's thread, and posts the answers to it.
struct SocketDesk: Sendable {
  let sink: String
  let context: ServerContext
  let mailbox: Mailbox<SocketServer.Message>
  // Two pools, so that slow filters hold up no request.
  private let requests = WorkPool(name: "socket-request", mostThreads: 4)
  private let filters = WorkPool(name: "socket-filter", mostThreads: 16)

  init(sink: String, context: ServerContext, mailbox: Mailbox<SocketServer.Message>) {
    (self.sink, self.context, self.mailbox) = (sink, context, mailbox)
  }

  /// Answers one request, or a run of acks with one write to the state.
  func answer(_ batch: [SocketRequest], of client: Int, consumer: String?, reading names: Set<String>) {
    guard let request = batch.first else { return }
    let post: @Sendable (Bytes) -> Void = { [mailbox] in mailbox.post(.answered(client: client, $0)) }
    let conclude: @Sendable (String?) -> Void = { [context] refusal in
      post(batch.flatMap { $0.reply(refusal: refusal.map(context.log.secrets.masked)) })
    }
    func offload(_ work: @escaping @Sendable () throws -> Void) {
      requests.run { do { try work() } catch { conclude("\(error)") } }
    }
    @Sendable func submit(_ control: any ControlRequest, replyOp: String) {
      context.submit(control) { reply in
        do { post(request.reply(replyOp, try reply.get())) } catch { conclude("\(error)") }
      }
    }

    switch request.operation {
    case .wrong(let message): conclude(message)
    case .set(let input, let value): submit(SetRequest(input: input, value: value), replyOp: "ok")
    case .fetch(let feed, let each): submit(FetchRequest(feed: feed, each: each), replyOp: "ok")
    case .status: offload { submit(StatusRequest(), replyOp: "status") }
    case .ack: offload { post(try acknowledge(batch, as: consumer)) }
    case .subscribe(let interest):
      offload {
        let (follower, head, gap) = try Follower.begin(interest, sink: sink, reading: names, context: context)
        let reply = request.reply("subscribed", ["head": JSON(head)]) + Follower.Portion(gap: gap).lines
        mailbox.post(.subscribed(client: client, reply, follower, consumer: interest.consumer))
      }
    }
  }

  /// Reads on for a client with a filter.
  func read(_ follower: Follower, for client: Int, subscription: Int) {
    filters.run {
      var follower = follower
      let lines = try? follower.next(from: context.store).lines
      mailbox.post(.filtered(client: client, subscription: subscription, lines, follower))
    }
  }

  private func acknowledge(_ batch: [SocketRequest], as consumer: String?) throws -> Bytes {
    guard let consumer else { throw SinkError("ack needs a subscription with a consumer") }
    let head = try context.store.head()
    var replies = Bytes()
    var last: Int?
    for request in batch {
      let isKnown = request.ackedSeq ?? .max <= head
      if isKnown { last = request.ackedSeq }
      replies += request.reply(refusal: isKnown ? nil : "seq is past the newest record, \(head)")
    }
    if let last { try Consumer(name: consumer, sink: sink).ack(last, in: context.store) }
    return replies
  }
}

extension SocketRequest {
  var ackedSeq: Int? { if case .ack(let seq) = operation { seq } else { nil } }
}

extension Follower.Portion {
  /// The line that announces the gap, without its line end.
  package var gapNotice: Bytes? {
    gap.map { (["op": "gap", "from": JSON($0.lowerBound), "to": JSON($0.upperBound)] as JSON).serialized }
  }

  /// As the socket sends it.
  var lines: Bytes {
    var bytes = gapNotice.map { $0 + [.newline] } ?? []
    bytes.reserveCapacity(entries.reduce(bytes.count) { $0 + $1.body.count + 64 })
    var splicer = Splicer()
    for entry in entries {
      splicer.append(entry, to: &bytes)
      bytes.append(.newline)
    }
    return bytes
  }
}
