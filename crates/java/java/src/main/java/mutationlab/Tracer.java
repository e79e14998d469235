package mutationlab;

import com.sun.jdi.AbsentInformationException;
import com.sun.jdi.Bootstrap;
import com.sun.jdi.IncompatibleThreadStateException;
import com.sun.jdi.InternalException;
import com.sun.jdi.Location;
import com.sun.jdi.Method;
import com.sun.jdi.ReferenceType;
import com.sun.jdi.StringReference;
import com.sun.jdi.VMDisconnectedException;
import com.sun.jdi.VirtualMachine;
import com.sun.jdi.connect.Connector;
import com.sun.jdi.connect.ListeningConnector;
import com.sun.jdi.event.BreakpointEvent;
import com.sun.jdi.event.ClassPrepareEvent;
import com.sun.jdi.event.Event;
import com.sun.jdi.event.EventSet;
import com.sun.jdi.request.BreakpointRequest;
import com.sun.jdi.request.ClassPrepareRequest;
import com.sun.jdi.request.EventRequest;
import com.sun.jdi.request.EventRequestManager;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;

/** Starts a {@link Worker} under the debugger, and records the states at each line. */
final class Tracer {
    private static final String LOOPBACK = "127.0.0.1";
    private static final String MILLISECONDS_TO_CONNECT = "60000";
    private static final String PLACE = "place";
    /** Agents, such as Mockito's, rewrite loaded classes through this class. */
    private static final String INSTRUMENTATION = "sun.instrument.InstrumentationImpl";
    private static final Set<String> REWRITERS = Set.of("retransformClasses", "redefineClasses");
    /** The JDWP error for a breakpoint that the JVM no longer has. */
    private static final int NOT_FOUND = 41;

    private final EventRequestManager requests;
    /** The source file of each measured method, by its class and its signature. */
    private final Map<String, Map<String, String>> files = new HashMap<>();
    private final Set<EventRequest> breakpoints = new HashSet<>();
    /** The measured classes that the current test has loaded. */
    private final List<ReferenceType> loaded = new ArrayList<>();
    private final Supplier<Trace> newTrace;
    private final String output;
    private Trace trace;
    /** Whether the next test runs on the classes that earlier ones have loaded. */
    private boolean keepsClasses;

    private Tracer(VirtualMachine worker, List<String[]> lines, Supplier<Trace> newTrace, String output) {
        this.requests = worker.eventRequestManager();
        this.newTrace = newTrace;
        this.trace = newTrace.get();
        this.output = output;
        lines.forEach(it -> files.computeIfAbsent(it[0], name -> new HashMap<>()).put(it[1], it[2]));
        files.keySet().forEach(this::awaitClass);
        awaitClass(Worker.class.getName());
        awaitClass(INSTRUMENTATION);
    }

    /** Takes the depth, the cap, the line table, the result's file and the worker's command. */
    public static void main(String[] arguments) throws Exception {
        ListeningConnector connector = Bootstrap.virtualMachineManager().listeningConnectors().stream()
                .filter(it -> it.name().equals("com.sun.jdi.SocketListen"))
                .findFirst()
                .orElseThrow();
        Map<String, Connector.Argument> socket = connector.defaultArguments();
        socket.get("localAddress").setValue(LOOPBACK);
        socket.get("port").setValue("0");
        socket.get("timeout").setValue(MILLISECONDS_TO_CONNECT);
        String address = connector.startListening(socket);
        String port = address.substring(address.lastIndexOf(':'));
        List<String> command = new ArrayList<>(List.of(arguments).subList(4, arguments.length));
        command.add(1, "-agentlib:jdwp=transport=dt_socket,suspend=y,address=" + LOOPBACK + port);
        Process process = new ProcessBuilder(command).inheritIO().start();
        try {
            VirtualMachine worker = connector.accept(socket);
            connector.stopListening(socket);
            Supplier<Trace> newTrace =
                    () -> new Trace(Integer.parseInt(arguments[0]), Integer.parseInt(arguments[1]));
            Tracer tracer = new Tracer(worker, Tables.read(arguments[2]), newTrace, arguments[3]);
            tracer.keepsClasses = arguments[arguments.length - 1].equals(Worker.TOGETHER);
            tracer.follow(worker);
        } catch (VMDisconnectedException ended) {
            process.waitFor();
        } finally {
            process.destroyForcibly();
        }
    }

    /** Ends only by an exception, as when the worker has ended. */
    private void follow(VirtualMachine worker) throws Exception {
        for (ReferenceType early : worker.classesByName(INSTRUMENTATION)) {
            watch(early);
        }
        while (true) {
            EventSet events = worker.eventQueue().remove();
            for (Event event : events) {
                if (event instanceof ClassPrepareEvent prepared) {
                    watch(prepared.referenceType());
                } else if (event instanceof BreakpointEvent hit) {
                    stopAt(hit);
                }
            }
            events.resume();
        }
    }

    private void awaitClass(String name) {
        ClassPrepareRequest request = requests.createClassPrepareRequest();
        request.addClassFilter(name);
        request.setSuspendPolicy(EventRequest.SUSPEND_EVENT_THREAD);
        request.enable();
    }

    private void watch(ReferenceType type) throws AbsentInformationException {
        if (type.name().equals(Worker.class.getName())) {
            breakAt(type.methodsByName("finished").get(0).location(), null);
        } else if (type.name().equals(INSTRUMENTATION)) {
            for (Method method : type.methods()) {
                if (REWRITERS.contains(method.name())) {
                    // Its last instruction returns.
                    breakAt(method.locationOfCodeIndex(method.bytecodes().length - 1), null);
                }
            }
        } else {
            loaded.add(type);
            watchLines(type);
        }
    }

    private void watchLines(ReferenceType type) throws AbsentInformationException {
        for (Method method : type.methods()) {
            String file = files.get(type.name()).get(method.name() + method.signature());
            if (file == null) {
                continue;
            }
            for (Location location : method.allLineLocations()) {
                String place = Tables.row(file, location.lineNumber());
                if (location.lineNumber() != Probes.NO_LINE && trace.watches(place)) {
                    breakpoints.add(breakAt(location, place));
                }
            }
        }
    }

    /** The JVM drops the breakpoints of a class that is rewritten, and its lines move. */
    private void watchAgain() throws AbsentInformationException, ReflectiveOperationException {
        clearBreakpoints();
        // JDI forgets the old line tables only when it has redefined a class itself, and so must be told.
        var forget = Class.forName("com.sun.tools.jdi.ReferenceTypeImpl").getDeclaredMethod("noticeRedefineClass");
        forget.setAccessible(true);
        for (ReferenceType type : loaded) {
            forget.invoke(type);
            watchLines(type);
        }
    }

    private void clearBreakpoints() {
        breakpoints.forEach(this::delete);
        breakpoints.clear();
    }

    private void delete(EventRequest breakpoint) {
        try {
            requests.deleteEventRequest(breakpoint);
        } catch (InternalException error) {
            if (error.errorCode() != NOT_FOUND) {
                throw error;
            }
        }
    }

    private EventRequest breakAt(Location location, String place) {
        BreakpointRequest request = requests.createBreakpointRequest(location);
        request.putProperty(PLACE, place);
        request.setSuspendPolicy(EventRequest.SUSPEND_EVENT_THREAD);
        request.enable();
        return request;
    }

    private void stopAt(BreakpointEvent hit)
            throws AbsentInformationException, IncompatibleThreadStateException, ReflectiveOperationException {
        EventRequest request = hit.request();
        if (request == null) {
            return;
        } else if (request.getProperty(PLACE) instanceof String place) {
            if (trace.watches(place)) {
                trace.record(place, hit.location(), hit.thread().frame(0));
            }
            if (!trace.watches(place) && breakpoints.remove(request)) {
                delete(request);
            }
            return;
        } else if (hit.location().declaringType().name().equals(INSTRUMENTATION)) {
            watchAgain();
            return;
        }
        StringReference test = (StringReference) hit.thread().frame(0).getArgumentValues().get(0);
        Tables.append(output, trace.rows(test.value()));
        trace = newTrace.get();
        clearBreakpoints();
        if (!keepsClasses) {
            loaded.clear();
        }
        for (ReferenceType type : loaded) {
            watchLines(type);
        }
    }
}
