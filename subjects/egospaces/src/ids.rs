//! Handles. None is ever given out twice.

macro_rules! handle {
    ($name:ident, $doc:literal) => {
        #[doc = $doc]
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        pub struct $name(pub(crate) usize);
    };
}

handle!(HostId, "A node of the network.");
handle!(AgentId, "An owner of items and views.");
handle!(ItemId, "A piece of data.");
handle!(ViewId, "A declared view.");
handle!(ListenerId, "A callback on a view.");
