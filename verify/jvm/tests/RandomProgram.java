package jobtree.search;

import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.LockSupport;
import jobtree.hooks.CallHooks;
import jobtree.hooks.MemoryHooks;
import jobtree.hooks.MonitorHooks;
import jobtree.threads.Event;
import jobtree.threads.Execution;
import jobtree.threads.Mode;
import jobtree.threads.Registers;
import jobtree.threads.Threads;

/** Two or three threads that call the hooks as rewritten code would, and report what each saw. */
final class RandomProgram implements Runnable {
  private enum Action {
    READ,
    WRITE,
    EXCHANGE,
    /** Skips the next operation if the variable is 0. */
    BRANCH,
    PRINT,
    /** Does the next two operations under a lock. */
    LOCK,
    /** Does the next two operations as one step. */
    ATOMIC,
    /** Has a new thread do the next operation. */
    SPAWN,
    SPIN,
    PARK,
    UNPARK,
    SLEEP,
    INTERRUPT,
    JOIN,
    WAIT,
    NOTIFY,
    COUNT_DOWN,
    AWAIT,
    EXIT
  }

  /** `on` is a variable or a lock, or says which of the other threads is meant. */
  private record Operation(Action action, int on) {}

  private final List<List<Operation>> threads = new ArrayList<>();

  RandomProgram(long seed) {
    SplittableRandom random = new SplittableRandom(seed);
    // Operations meet only if a program has few kinds of them.
    List<Action> actions = new ArrayList<>(List.of(Action.READ, Action.WRITE));
    random.ints(3, 0, Action.values().length).forEach(it -> actions.add(Action.values()[it]));
    int count = random.nextInt(2, 4);
    for (int thread = 0; thread < count; thread++) {
      List<Operation> operations = new ArrayList<>();
      for (int left = random.nextInt(count == 2 ? 3 : 1, count == 2 ? 6 : 4); left > 0; left--) {
        operations.add(
            new Operation(actions.get(random.nextInt(actions.size())), random.nextInt(4) / 3));
      }
      threads.add(operations);
    }
  }

  @Override
  public void run() {
    new Run().start();
  }

  @Override
  public String toString() {
    return threads.toString();
  }

  private final class Run {
    private final Execution execution = Execution.active();
    private final int[] variables = new int[2];
    private final Object[] locks = {new Object(), new Object()};
    private final CountDownLatch latch = new CountDownLatch(1);
    private final List<Thread> racers = new ArrayList<>();
    private final List<List<Object>> logs = new ArrayList<>();

    void start() {
      for (List<Operation> operations : threads) {
        int me = racers.size();
        List<Object> log = new ArrayList<>();
        logs.add(log);
        racers.add(new Thread(() -> perform(me, operations, log), "racer"));
      }
      execution.report(logs);
      racers.forEach(Thread::start);
      execution.awaitIdle(true);
    }

    private void perform(int me, List<Operation> operations, List<Object> log) {
      for (int at = 0; at < operations.size(); ) {
        Operation operation = operations.get(at++);
        int length =
            switch (operation.action()) {
              case LOCK, ATOMIC -> 2;
              case BRANCH, SPAWN -> 1;
              default -> 0;
            };
        List<Operation> body = operations.subList(at, Math.min(at + length, operations.size()));
        at += body.size();
        try {
          perform(me, operation, body, log);
        } catch (InterruptedException interrupted) {
          log.add("interrupted");
        }
        log.add("done");
      }
    }

    private void perform(int me, Operation operation, List<Operation> body, List<Object> log)
        throws InterruptedException {
      int on = operation.on();
      Thread other = racers.get((me + 1 + on % (racers.size() - 1)) % racers.size());
      switch (operation.action()) {
        case READ -> log.add(read(on));
        case WRITE -> {
          MemoryHooks.access(variables, on, Mode.WRITE);
          variables[on] = me + 1;
        }
        case EXCHANGE -> {
          boolean wins = read(on) == 0;
          variables[on] = wins ? me + 1 : variables[on];
          MemoryHooks.exchanged(wins);
          log.add(wins);
        }
        case BRANCH -> perform(me, read(on) == 0 ? List.of() : body, log);
        case PRINT -> execution.show(new Event.Print(on == 0 ? "." : "" + me));
        case LOCK -> locking(locks[on], () -> perform(me, body, log));
        case ATOMIC -> {
          // The library's atomic sections only use variables and locks.
          MemoryHooks.beginAtomic();
          perform(
              me,
              body.stream().filter(it -> it.action().compareTo(Action.BRANCH) <= 0).toList(),
              log);
          MemoryHooks.endAtomic();
        }
        case SPAWN -> {
          List<Object> childLog = new ArrayList<>();
          log.add(childLog);
          execution.threads.start(Threads.newDaemon("child"), () -> perform(me, body, childLog));
        }
        case SPIN -> {
          Registers.loop = Registers.NO_LOOP;
          do {
            MemoryHooks.mayWait(1);
          } while (read(on) == 0);
        }
        case PARK -> LockSupport.parkNanos(this, on == 0 ? 1 : Long.MAX_VALUE);
        case UNPARK -> {
          CallHooks.beginStep();
          LockSupport.unpark(other);
        }
        case SLEEP -> Thread.sleep(1);
        case INTERRUPT -> {
          CallHooks.beginStep();
          other.interrupt();
        }
        case JOIN -> other.join();
        case WAIT -> locking(locks[0], () -> MonitorHooks.await(locks[0], on));
        case NOTIFY -> locking(locks[0], () -> MonitorHooks.notifyOne(locks[0]));
        case COUNT_DOWN -> {
          CallHooks.callJdk();
          latch.countDown();
        }
        case AWAIT -> {
          CallHooks.callJdk();
          latch.await();
        }
        case EXIT -> execution.exit(on);
      }
    }

    private int read(int variable) {
      MemoryHooks.access(variables, variable, Mode.READ);
      return variables[variable];
    }

    private void locking(Object lock, Body body) throws InterruptedException {
      MonitorHooks.enter(lock);
      try {
        body.run();
      } finally {
        MonitorHooks.exit(lock);
      }
    }
  }

  private interface Body {
    void run() throws InterruptedException;
  }
}
