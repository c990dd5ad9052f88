import Control
import Delivery
import Platform
import Store

/// Does the work that may block away from the socket's thread, and posts each result to that thread's mailbox.
struct SocketWorkers: Sendable {
  private let context: ServerContext
  private let mailbox: Mailbox<SocketServer.Message>
  // Filters have their own pool, so that slow ones delay no request.
  private let requestPool = WorkPool(name: "socket-request", maxThreads: 4)
  private let filterPool = WorkPool(name: "socket-filter", maxThreads: 16)

  init(context: ServerContext, mailbox: Mailbox<SocketServer.Message>) {
    self.context = context
    self.mailbox = mailbox
  }

  /// Answers a batch, which is either one request or several acks.
  func answer(_ batch: [SocketRequest], of client: Int, consumer: String?, sinkStreams: Set<String>) {
    guard let first = batch.first else { return }
    @Sendable func send(_ reply: Bytes) { mailbox.post(.answered(client: client, reply: reply)) }
    @Sendable func refuse(_ refusal: Refusal) {
      send(batch.flatMap { $0.reply(refusing: refusal, masking: context.log.secrets) })
    }

    switch first.content {
    case .failure(let refusal): refuse(refusal)
    case .success(is AckRequest):
      requestPool.run {
        do throws(Refusal) { send(try acknowledge(batch, consumer: consumer)) } catch { refuse(error) }
      }
    case .success(let request as SubscribeRequest):
      requestPool.run {
        do throws(Refusal) {
          let (cursor, head, notice) = try ClientCursor.start(request, sinkStreams: sinkStreams, context: context)
          let reply = first.reply("subscribed", ["head": JSON(head)]) + (notice?.json.line ?? [])
          mailbox.post(.subscribed(client: client, reply: reply, cursor: cursor, consumer: request.consumer))
        } catch {
          refuse(error)
        }
      }
    case .success(let request):
      let isQuery = type(of: request).kind == .query
      let replyOp = isQuery ? type(of: request).name : "ok"
      let submit: @Sendable () -> Void = {
        context.submit(request) { reply in
          do throws(Refusal) { send(first.reply(replyOp, try reply.get())) } catch { refuse(error) }
        }
      }
      if isQuery { requestPool.run(submit) } else { submit() }
    }
  }

  /// Reads the next records of a client that has a filter.
  func readFiltered(_ cursor: ClientCursor, for client: Int, generation: Int) {
    filterPool.run {
      var cursor = cursor
      let lines = Result { () throws(StoreError) in try cursor.readLines(from: context.store) }
      mailbox.post(.filtered(client: client, generation: generation, lines: lines, cursor: cursor))
    }
  }

  /// Stores only the last valid ack of the batch, and returns the replies to all.
  private func acknowledge(_ batch: [SocketRequest], consumer: String?) throws(Refusal) -> Bytes {
    guard let consumer else { throw .badRequest("ack needs a subscription with a consumer") }
    do {
      let head = try context.store.head()
      var replies = Bytes()
      var lastValid: Int?
      for request in batch {
        if let seq = request.ackedSeq, seq <= head {
          lastValid = seq
          replies += request.reply("ok")
        } else {
          let refusal = Refusal.badRequest("seq is past the newest record, \(head)")
          replies += request.reply(refusing: refusal, masking: context.log.secrets)
        }
      }
      if let lastValid { try Consumer(name: consumer, sink: context.storedName).ack(lastValid, in: context.store) }
      return replies
    } catch {
      throw .unavailable(error.description)
    }
  }
}
